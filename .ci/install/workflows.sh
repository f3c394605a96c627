# shellcheck shell=bash
from_go actionlint github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
