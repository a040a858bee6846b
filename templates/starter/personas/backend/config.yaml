description: APIs, data, server-side logic, command-line tools, builds and other code with no user interface
label: backend
escalates_to: ceo
access: write
models:
  claude: opus
  codex: gpt-6.1-sol
  gemini: pro
max_turns: 300
