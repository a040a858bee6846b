description: READMEs, guides, reference pages and examples
label: documentation
escalates_to: ceo
models: {claude: sonnet, codex: gpt-6.1-terra, gemini: flash}
max_turns: 100
