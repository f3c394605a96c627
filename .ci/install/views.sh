# shellcheck shell=bash
from_apt chromium chromium
from_apt tmux tmux
