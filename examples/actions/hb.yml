# Runs hb on self-hosted runners that already have hb, git and a logged-in agent.
# GITHUB_TOKEN cannot reach Projects, so it needs the secret HB_TOKEN: a classic
# token with the scopes repo and project, or a fine-grained one of an organization.
name: hb

on:
  schedule:
    - cron: "*/15 * * * *" # UTC
  workflow_dispatch:
    inputs:
      issue:
        description: Work only this issue
        type: string
      persona:
        description: Work only as this persona
        type: string

permissions:
  contents: read

jobs:
  beat:
    runs-on: ["self-hosted"]
    timeout-minutes: 200
    strategy:
      fail-fast: false
      matrix:
        runner: ${{ fromJSON(inputs.issue && '[1]' || '[1, 2, 3]') }}
    # Scheduled jobs do not pile up behind a long session, or displace a manual one.
    concurrency:
      group: hb-${{ github.event_name == 'schedule' && 'schedule' || github.run_id }}-${{ matrix.runner }}
    # hb's state is in ~/.local/state/hb, where no checkout cleans it away.
    env:
      HB_SLOTS: "3" # runners may share a machine
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false

      # With exec, the signal of a cancellation reaches hb instead of the shell.
      - name: Beat
        id: beat
        run: exec hb beat --outage-ok --issue="$ISSUE" --persona="$PERSONA"
        env:
          GH_TOKEN: ${{ secrets.HB_TOKEN }}
          # Triage's drafts and budget stay on one machine, so only one runner does it: the
          # one that the variable HB_TRIAGE_RUNNER names, or else the one with the first job.
          HB_TRIAGE_ENABLED: ${{ (vars.HB_TRIAGE_RUNNER && runner.name != vars.HB_TRIAGE_RUNNER || !vars.HB_TRIAGE_RUNNER && matrix.runner != 1) && 'false' || '' }}
          ISSUE: ${{ inputs.issue }}
          PERSONA: ${{ inputs.persona }}

      # A cancelled step has only seconds. This one pushes and reports what it left.
      - name: Finish
        id: finish
        if: always()
        run: exec hb beat --outage-ok --finish
        env:
          GH_TOKEN: ${{ secrets.HB_TOKEN }}
