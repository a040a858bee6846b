# Every key, for a team that shares its board with hb. See docs/configuration.md.
version: 1
repo: acme/shop
project: acme/7
board: [acme/maintainers]

queue: {label: agent-queue, assignee: acme-bot} # both must hold
status:
  todo: [Ready, "🔥 Urgent"]
  in_progress: In progress
  in_review: In review
  done: Done
labels:
  working: agent-working
  blocked: needs-answer
  plan: agent-plan
  plan_first: agent-plan-first

harness: claude
command: [/opt/agents/run, --quiet] # for personas with `harness: command`
setup: npm ci
verify: npm run lint && npm test
review: reviewer
trusted_bots: [coderabbitai]
env: [DATABASE_URL]
setup_env: [NPM_TOKEN]
copy: [.env.test]

schedule: "*/10 * * * 1-5"
slots: 2
limits:
  session: {time: 1h, silence: 15m, usd: 7.50, tokens: 20_000_000}
  issue: {sessions: 10, failures: 3, usd: 40, stalls: 3, handovers: 6, rounds: 5, reviews: 3, depth: 2}
  day: {sessions: 40, usd: 100}
  lease: 10m
prices: # dollars for a million tokens
  - {model: ollama/qwen3, input: 0, cached: 0, output: 0}
close_on_done: true
protected_paths: [deploy] # besides .github/workflows and .hb
unprotected_paths: [] # name one of those two to lift it
sandbox:
  enabled: true
  readable: [~/datasets]
  writable: [~/.cache/models]
  hidden: [~/datasets/private]
  hosts: [api.example.com]
  sockets: [/var/run/postgresql/.s.PGSQL.5432]
record_refs: refs/hb

repos:
  - repo: acme/api
    harness: codex
    setup: go mod download
    verify: go test ./...
    setup_env: []
    copy: []
