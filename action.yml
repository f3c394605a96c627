name: powermode
description: Run a coding task until its checks pass, and leave a verified branch, reports and a pull request
branding:
  icon: zap
  color: orange

inputs:
  mode:
    description: "`run`, `publish` (the run in `out`, perhaps from another job), or `both`"
    default: run
  task:
    description: Task files or folders, one to a line
  goal:
    description: What to achieve, in words. With `verify` alone, the goal is to make that pass
  verify:
    description: The checks, one command to a line
  model:
    description: The model, as provider/name. Give its key through the step's `env`
  budget-usd:
    description: The most that the run may spend
  args:
    description: More arguments for `powermode run`, one to a line, such as --jobs=4
  working-directory:
    description: The repository, or a folder in it
    default: .
  out:
    description: The folder for reports. The default is a new one in the runner's temporary folder
  token:
    description: For pushing and for pull requests. Only the publishing step is given it
    default: ${{ github.token }}
  base:
    description: The branch to propose against. The default is the one that the run began on
  publish-args:
    description: More arguments for `powermode publish`, one to a line, such as --max-open=5
  binary:
    description: A powermode program to use. The default is to build this action's own source, with the runner's Go

outputs:
  status:
    description: passed, unchanged, answered, unverified, failed, skipped, error or cancelled. Of several tasks, the worst
    value: ${{ steps.publish.outputs.status || steps.run.outputs.status }}
  reason:
    description: Why it failed, or met an error
    value: ${{ steps.publish.outputs.reason || steps.run.outputs.reason }}
  branch:
    description: The verified branch
    value: ${{ steps.publish.outputs.branch || steps.run.outputs.branch }}
  commit:
    description: The verified commit
    value: ${{ steps.publish.outputs.commit || steps.run.outputs.commit }}
  pull-request-url:
    description: The pull request that was opened or updated
    value: ${{ steps.publish.outputs.pull-request-url }}
  cost:
    description: Dollars spent, or empty if the model's price is unknown
    value: ${{ steps.publish.outputs.cost || steps.run.outputs.cost }}
  report:
    description: The path of report.json
    value: ${{ steps.publish.outputs.report || steps.run.outputs.report }}
  out:
    description: The folder of the reports, which is safe to upload
    value: ${{ steps.publish.outputs.out || steps.run.outputs.out }}

runs:
  using: composite
  steps:
    - id: prepare
      name: Prepare powermode
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
        BINARY: ${{ inputs.binary }}
        OUT: ${{ inputs.out }}
      run: |
        case $MODE in
          run | publish | both) ;;
          *) echo '::error::mode must be run, publish or both'; exit 2 ;;
        esac
        if [ -z "$BINARY" ]; then
          BINARY=$RUNNER_TOOL_CACHE/powermode/powermode
          env -u GOFLAGS -u GOOS -u GOARCH CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off \
            go build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -ldflags '-s -w' -o "$BINARY" ./cmd/powermode
        fi
        # Ubuntu's AppArmor withholds the user namespaces that the strongest sandbox needs. Only a runner that
        # is thrown away after the job is changed.
        restriction=kernel.apparmor_restrict_unprivileged_userns
        if [ "$MODE" != publish ] && [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ] && [ "$(sysctl -n $restriction 2>/dev/null)" = 1 ]; then
          sudo -n sysctl -q -w $restriction=0 || echo '::warning::user namespaces stay off, so the sandbox will be landlock'
        fi
        echo "binary=$BINARY" >>"$GITHUB_OUTPUT"
        echo "out=${OUT:-$(mktemp -d "$RUNNER_TEMP/powermode-XXXXXX")}" >>"$GITHUB_OUTPUT"

    - id: run
      name: Run powermode
      if: inputs.mode != 'publish'
      shell: bash
      env:
        POWERMODE_GITHUB: "1"
        INPUT_BINARY: ${{ steps.prepare.outputs.binary }}
        INPUT_OUT: ${{ steps.prepare.outputs.out }}
        INPUT_DIR: ${{ inputs.working-directory }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_GOAL: ${{ inputs.goal }}
        INPUT_VERIFY: ${{ inputs.verify }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_BUDGET: ${{ inputs.budget-usd }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        args=(run "--dir=$INPUT_DIR" "--out=$INPUT_OUT" ${INPUT_GOAL:+"--goal=$INPUT_GOAL"} ${INPUT_MODEL:+"--model=$INPUT_MODEL"} ${INPUT_BUDGET:+"--budget-usd=$INPUT_BUDGET"})
        add() { while read -r line; do [ -z "$line" ] || args+=("$1$line"); done <<<"$2"; }
        add --verify= "$INPUT_VERIFY"
        add '' "$INPUT_ARGS"
        args+=(--)
        add '' "$INPUT_TASK"
        # With exec, a cancel reaches powermode, which then writes its reports.
        exec "$INPUT_BINARY" "${args[@]}"

    - id: publish
      name: Publish
      # The tasks that passed are published even if others failed.
      if: ${{ !cancelled() && (inputs.mode == 'publish' && steps.prepare.outputs.out != '' || inputs.mode == 'both' && steps.run.outputs.report != '') }}
      shell: bash
      env:
        POWERMODE_GITHUB: "1"
        GH_TOKEN: ${{ inputs.token }}
        INPUT_BINARY: ${{ steps.prepare.outputs.binary }}
        INPUT_OUT: ${{ steps.prepare.outputs.out }}
        INPUT_DIR: ${{ inputs.working-directory }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ARGS: ${{ inputs.publish-args }}
      run: |
        args=(publish "--dir=$INPUT_DIR" ${INPUT_BASE:+"--base=$INPUT_BASE"})
        while read -r line; do [ -z "$line" ] || args+=("$line"); done <<<"$INPUT_ARGS"
        exec "$INPUT_BINARY" "${args[@]}" -- "$INPUT_OUT"
