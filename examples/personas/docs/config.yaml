description: READMEs, guides, reference pages and examples
label: documentation
escalates_to: ceo
models: {claude: sonnet}
max_turns: 100
