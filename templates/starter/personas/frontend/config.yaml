description: Pages, components, styling, accessibility and client-side behaviour
label: frontend
escalates_to: ceo
access: write
models: {claude: sonnet}
max_turns: 200
