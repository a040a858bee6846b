description: Reviews each pull request before people do. hb calls it; never route an issue to it
label: reviewer
escalates_to: ceo
access: read
models:
  claude: opus
  codex: gpt-6.1-sol
  gemini: pro
max_turns: 100
