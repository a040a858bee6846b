description: Audits existing code for bugs and security flaws, and reports without changing it
label: review
escalates_to: ceo
access: read
models: {claude: opus}
effort: high
max_turns: 150
