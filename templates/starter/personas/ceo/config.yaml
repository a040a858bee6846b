description: Decides scope, priorities and trade-offs, breaks down large work, and answers other personas' questions
label: ceo
escalates_to: board
access: read
models:
  claude: sonnet
  codex: gpt-6.1-terra
  gemini: flash
max_turns: 100
