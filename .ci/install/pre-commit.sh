# shellcheck shell=bash
if [ ! -x "$POWERMODE_CI_TOOLS/bin/pre-commit" ]; then
  # The system's Python, since one in a user's HOME is out of reach of other users.
  /usr/bin/python3 -c 'import ensurepip' 2>/dev/null || from_apt python3-venv python3-venv
  /usr/bin/python3 -m venv "$POWERMODE_CI_TOOLS/pre-commit"
  "$POWERMODE_CI_TOOLS/pre-commit/bin/pip" install --quiet pre-commit==4.7.0
  ln -sf ../pre-commit/bin/pre-commit "$POWERMODE_CI_TOOLS/bin/pre-commit"
fi
