# shellcheck shell=bash
from_apt python3 python3
from_apt npm npm
from_apt cargo-clippy rust-clippy
if [ ! -x "$POWERMODE_CI_TOOLS/bin/mcp-server-everything" ]; then
  npm install --silent --prefix "$POWERMODE_CI_TOOLS/mcp" @modelcontextprotocol/server-everything@2026.8.31
  ln -sf ../mcp/node_modules/.bin/mcp-server-everything "$POWERMODE_CI_TOOLS/bin/"
fi
if [ ! -x "$POWERMODE_CI_TOOLS/bin/ruff" ]; then
  python3 -m pip --version >/dev/null 2>&1 || from_apt pip3 python3-pip
  python3 -m pip install --quiet --target "$POWERMODE_CI_TOOLS/ruff" 'ruff==0.14.*'
  ln -sf ../ruff/bin/ruff "$POWERMODE_CI_TOOLS/bin/"
fi
