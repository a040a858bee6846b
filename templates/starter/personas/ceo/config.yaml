description: Decides scope, priorities and trade-offs, breaks down large work, and answers other personas' questions
label: ceo
escalates_to: board
access: read
models: {claude: sonnet}
max_turns: 100
