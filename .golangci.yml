version: "2"
run:
  build-tags: [realgithub, browser]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    # Imports run down the list in docs/architecture.md, and never up.
    depguard:
      rules:
        people: # they use the steps, not Beat
          list-mode: lax
          files: ["**/heartbeat/{status,inbox}/*.go", "!$test"]
          deny:
            - {pkg: hb/heartbeat$, desc: "see docs/architecture.md"}
        source: # it finds jobs, and runs none
          list-mode: lax
          files: ["**/heartbeat/source/*.go", "!$test"]
          deny:
            - {pkg: hb/heartbeat$, desc: "see docs/architecture.md"}
            - {pkg: hb/heartbeat/status, desc: "see docs/architecture.md"}
            - {pkg: hb/heartbeat/inbox, desc: "see docs/architecture.md"}
        machine: # it only opens the stores
          list-mode: lax
          files: ["**/heartbeat/machine/*.go", "!$test"]
          deny:
            - {pkg: hb/heartbeat$, desc: "see docs/architecture.md"}
            - {pkg: hb/heartbeat/status, desc: "see docs/architecture.md"}
            - {pkg: hb/heartbeat/inbox, desc: "see docs/architecture.md"}
            - {pkg: hb/heartbeat/source, desc: "see docs/architecture.md"}
            - {pkg: hb/heartbeat/flow, desc: "see docs/architecture.md"}
        flow: # no I/O
          list-mode: lax
          files: ["**/heartbeat/flow/*.go", "!$test"]
          deny:
            - {pkg: hb/heartbeat, desc: "see docs/architecture.md"}
            - {pkg: hb/internal/git, desc: "see docs/architecture.md"}
            - {pkg: hb/internal/state, desc: "see docs/architecture.md"}
            - {pkg: os, desc: "see docs/architecture.md"}
            - {pkg: net/http, desc: "see docs/architecture.md"}
        steps: # they do not know each other
          list-mode: lax
          files: ["**/heartbeat/{survey,lease,workspace,prompt,outbox,journal,pause}/*.go", "!$test"]
          deny:
            - {pkg: hb/heartbeat, desc: "see docs/architecture.md"}
        persona: # below the steps
          list-mode: lax
          files: ["**/persona/*.go", "!$test"]
          deny:
            - {pkg: hb/heartbeat, desc: "see docs/architecture.md"}
        ground: # below everything
          list-mode: lax
          files: ["**/internal/**/*.go", "!**/cmd/hb/internal/**", "!$test"]
          deny:
            - {pkg: hb/heartbeat, desc: "see docs/architecture.md"}
            - {pkg: hb/persona, desc: "see docs/architecture.md"}
        adapters: # they do not know each other
          list-mode: lax
          files: ["**/internal/harness/*/*.go", "!$test"]
          allow: [hb/internal/harness/adapter]
          deny:
            - {pkg: hb/internal/harness, desc: "see docs/architecture.md"}
    errcheck:
      # A failed write to the terminal, or to a client that left, has no one to be reported to.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.Closer).Close
        - (io.ReadCloser).Close
    nolintlint:
      require-explanation: true
      require-specific: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
