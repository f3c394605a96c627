# Proposes a fix when CI goes red on a branch of this repository.
# It expects a copy of powermode in .github/actions/powermode; see docs/github.md.
name: Repair CI

on:
  workflow_run:
    workflows: [CI]
    types: [completed]

permissions: {}

concurrency: repair-${{ github.event.workflow_run.head_branch }}

jobs:
  repair:
    # Never a fork's code, and never powermode's own branches.
    if: >-
      github.event.workflow_run.conclusion == 'failure' &&
      github.event.workflow_run.head_repository.full_name == github.repository &&
      !startsWith(github.event.workflow_run.head_branch, 'powermode/')
    runs-on: ubuntu-latest
    timeout-minutes: 70
    permissions:
      contents: read
    outputs:
      status: ${{ steps.powermode.outputs.status }}
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.workflow_run.head_sha }}
          submodules: true
          persist-credentials: false
      # Set up the project's toolchain here, as CI does.
      - id: powermode
        uses: ./.github/actions/powermode
        with:
          verify: make test
          model: ${{ vars.POWERMODE_MODEL }}
          args: --branch=powermode/repair/${{ github.event.workflow_run.head_branch }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: ${{ always() && steps.powermode.outputs.out != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: powermode
          path: ${{ steps.powermode.outputs.out }}

  # A job of its own, so that the token which can write is never on a machine with the model.
  publish:
    needs: repair
    if: needs.repair.outputs.status == 'passed'
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: true
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: powermode
          path: ${{ runner.temp }}/reports
      - uses: ./.github/actions/powermode
        with:
          mode: publish
          out: ${{ runner.temp }}/reports
          base: ${{ github.event.workflow_run.head_branch }}
