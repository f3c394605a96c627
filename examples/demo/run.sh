#!/bin/sh
# Runs powermode on a copy of the project beside this script, and shows what comes out.
# Usage: run.sh PATH_TO_POWERMODE
set -eu
here=$(cd "$(dirname "$0")" && pwd)
powermode=$1
work=$(mktemp -d "${TMPDIR:-/tmp}/powermode-demo.XXXXXX")

cp -R "$here/project" "$work/repo"
git -C "$work/repo" init -q -b main
git -C "$work/repo" add -A
git -C "$work/repo" -c user.name=demo -c user.email=demo@example.invalid -c commit.gpgSign=false commit -qm 'Add invoices'

if [ -n "${POWERMODE_MODEL:-}" ]; then
  echo "Running with the model $POWERMODE_MODEL."
  set --
else
  echo "POWERMODE_MODEL is not set, so this is a REPLAY: the replies come from a model-written recording."
  echo "The sandbox, the tools, the checks and the commit are real."
  set -- --replay "$here/recording"
fi
"$powermode" run "$here/task.yaml" --dir "$work/repo" --out "$work/out" "$@"

printf '\n--- The branch and its diff\n'
git -C "$work/repo" --no-pager log --decorate --patch main..powermode/invoice-total
printf '\n--- summary.md\n'
cat "$work/out/summary.md"
printf '\n--- The reports, in %s\n' "$work/out"
(cd "$work/out" && find . -type f | sort)
