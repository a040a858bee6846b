# The command harness runs any program. This one needs no model.
description: Runs gofmt over the whole repository, and does nothing else
label: format
harness: command
command:
  - sh
  - -ec
  - |
    gofmt -w .
    echo '{"outcome": "done", "title": "Format the Go code", "summary": "Ran `gofmt -w .`", "usd": 0}'
required_tools: [gofmt]
