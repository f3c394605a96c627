# shellcheck shell=bash
# The test runners and linters whose output is read.
from_apt pytest python3-pytest
from_apt npm npm
from_apt pip3 python3-pip
from_apt cargo cargo
from_apt rustfmt rustfmt
from_apt mvn maven default-jdk-headless
from_apt shellcheck shellcheck
if ! command -v ruff >/dev/null; then
  pip3 install --quiet --target "$POWERMODE_CI_TOOLS/python" ruff
  ln -sf ../python/bin/ruff "$POWERMODE_CI_TOOLS/bin/"
fi
if ! command -v jest vitest tsc eslint | wc -l | grep -qx 4; then
  npm install --silent --prefix "$POWERMODE_CI_TOOLS/js" jest@29 vitest@3 typescript@5 eslint@9
  for program in jest vitest tsc eslint; do ln -sf "../js/node_modules/.bin/$program" "$POWERMODE_CI_TOOLS/bin/"; done
fi
