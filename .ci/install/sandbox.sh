# shellcheck shell=bash
from_apt unshare util-linux
from_apt perl perl
from_apt npm npm
from_apt cargo cargo
from_apt mvn maven default-jdk-headless
from_apt /usr/bin/pip3 python3-pip # which brings setuptools and wheel
from_apt /usr/bin/pytest-3 python3-pytest

# The Maven suite runs offline, from a local repository that one real build has filled.
if [ ! -d "$POWERMODE_CI_TOOLS/maven" ]; then
  maven_project=$(mktemp -d)
  cp -r cmd/powermode/testdata/maven/. "$maven_project"
  mvn -B -q -f "$maven_project" -Dmaven.repo.local="$maven_project/repository" test
  mv "$maven_project/repository" "$POWERMODE_CI_TOOLS/maven"
  rm -r "$maven_project"
fi
