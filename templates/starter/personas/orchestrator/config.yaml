description: Reads new issues and sends each to the right persona
default: true # takes issues with no persona label, or with several
escalates_to: ceo
access: read
models:
  claude: haiku
  codex: gpt-6-luna
  gemini: flash-lite
max_turns: 50
