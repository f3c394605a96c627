# Proposes a fix each night that the checks fail.
# It expects a copy of powermode in .github/actions/powermode, the variable POWERMODE_MODEL, and that model's key.
name: powermode

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: powermode

jobs:
  fix:
    runs-on: ubuntu-latest
    timeout-minutes: 70
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: true
          persist-credentials: false
      # Set up the project's toolchain here, as CI does.
      - id: powermode
        uses: ./.github/actions/powermode
        with:
          mode: both
          task: .powermode/fix.yaml
          model: ${{ vars.POWERMODE_MODEL }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - if: ${{ always() && steps.powermode.outputs.out != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: powermode
          path: ${{ steps.powermode.outputs.out }}
