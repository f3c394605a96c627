# Runs the tasks in .powermode/nightly on four machines, and proposes those that pass.
# It expects a copy of powermode in .github/actions/powermode; see docs/github.md.
name: Nightly refactoring

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions: {}

concurrency: nightly

jobs:
  run:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # earlier nights' branches are reapplied before any model is called
          submodules: true
          persist-credentials: false
      # Set up the project's toolchain here, as CI does.
      - id: powermode
        uses: ./.github/actions/powermode
        with:
          task: .powermode/nightly
          model: ${{ vars.POWERMODE_MODEL }}
          budget-usd: 10 # for each shard
          args: |
            --shard=${{ matrix.shard }}/${{ strategy.job-total }}
            --jobs=4
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: ${{ always() && steps.powermode.outputs.out != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ steps.powermode.outputs.out }}

  publish:
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: true
          persist-credentials: false
      # Each task has a folder of its own, so the shards can share one. Publishing writes the joint reports.
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/reports
      - uses: ./.github/actions/powermode
        with:
          mode: publish
          out: ${{ runner.temp }}/reports
          publish-args: --max-open=10
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: powermode
          path: ${{ runner.temp }}/reports
