# shellcheck shell=bash
from_apt git-lfs git-lfs
