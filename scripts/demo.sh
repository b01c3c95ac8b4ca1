#!/usr/bin/env bash
# Usage: scripts/demo.sh [PROVIDER/MODEL]
# Triages the example ticket with that model, or else with a small one that runs on this machine.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

mkdir -p "$TENON_LOCAL"
export TENON_STORE=$TENON_LOCAL/demo.db
run=("${TENON:-build/tenon}" run examples/triage.yaml examples/ticket.txt)
if [ -n "${1:-}" ]; then
    exec "${run[@]}" --model "$1"
fi
scripts/packages.sh python
use_venv models scripts/requirements.txt
exec python3 scripts/demo.py "${run[@]}"
