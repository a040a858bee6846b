description: Audits existing code for bugs and security flaws, and reports without changing it
label: audit
escalates_to: ceo
access: read
models: {claude: opus, codex: gpt-6.1-sol, gemini: pro}
effort: high
max_turns: 150
