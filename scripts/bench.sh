#!/usr/bin/env bash
# Usage: scripts/bench.sh [NAME...]
# Runs bench/NAME.py (default: every benchmark) against the release build.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

use_venv bench tests/requirements.txt scripts/requirements.txt bench/requirements*.txt
export PYTHONPATH=$PWD/scripts
if [ $# -eq 0 ]; then
    # A file without an entry point is a helper of the others.
    while read -r script; do
        set -- "$@" "$(basename "$script" .py)"
    done < <(grep -l __main__ bench/*.py)
fi
for name in "$@"; do
    step "$name" python3 "bench/$name.py"
done
finish
