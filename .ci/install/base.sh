# shellcheck shell=bash
from_apt make make
from_apt gcc gcc libc6-dev # for the race detector
from_apt xmllint libxml2-utils
from_go golangci-lint github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
