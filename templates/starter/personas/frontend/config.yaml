description: Pages, components, styling, accessibility and client-side behaviour
label: frontend
escalates_to: ceo
access: write
models:
  claude: sonnet
  codex: gpt-6.1-terra
  gemini: flash
max_turns: 200
