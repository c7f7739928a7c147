#!/usr/bin/env bash
# run.sh WHEEL PATH_TO_APR [PYTEST_ARGUMENT...]
# Installs the wheel in the environment of environment.yml beside this file, and runs all Python tests there.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=packaging/environment.sh
. "$here/../../../packaging/environment.sh"

inside() { in_environment "$cache/python-checks" "$@"; }
ensure_environment "$here/environment.yml" "$cache/python-checks"
inside pip install --quiet --no-deps --force-reinstall "$1"
PATH=$(dirname "$(readlink -f "$2")"):$PATH
inside xvfb-run -a -s '-screen 0 1600x1000x24' pytest "$here/.." "${@:3}"
