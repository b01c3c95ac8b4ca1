# shellcheck shell=bash
# Sourced by the other scripts: moves to the project's root and gives them what they share.
set -euo pipefail
shopt -s nullglob

case ${TENON_LOCAL:-} in
"" | /*) ;;
*) TENON_LOCAL=$PWD/$TENON_LOCAL ;;
esac
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export TENON_LOCAL=${TENON_LOCAL:-$PWD/.local}

cores() { nproc 2>/dev/null || sysctl -n hw.ncpu; }

# use_venv NAME REQUIREMENTS...: puts a virtual environment that holds them first on PATH.
use_venv() {
    local python
    python=$(python3 scripts/local_tools.py "$@")
    PATH=$(dirname "$python"):$PATH
}

use_test_venv() { use_venv test tests/requirements.txt scripts/requirements.txt; }

# step NAME COMMAND...: runs one check. A failure is kept for finish, so later checks still run.
failed_steps=""
failed_output=""
step() {
    local name=$1 began=$SECONDS verdict=ok log
    shift
    echo "== $name"
    log=$(mktemp)
    if [ -t 1 ]; then
        "$@" || verdict=FAILED
    else
        "$@" 2>&1 | tee "$log" || verdict=FAILED
    fi
    if [ $verdict = FAILED ]; then
        failed_steps+="${failed_steps:+, }$name"
        [ ! -s "$log" ] || failed_output+="== the end of $name"$'\n'"$(tail -n 15 "$log")"$'\n'
    fi
    rm "$log"
    echo "== $name: $verdict ($((SECONDS - began)) s)"
}

# A long log is read from its end, so the failures are repeated there.
finish() {
    [ -z "$failed_steps" ] || { echo "${failed_output}Failed: $failed_steps" >&2 && exit 1; }
}
