#!/usr/bin/env bash
# Everything that CI checks.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# Downloads go on behind the builds. The real-model tests report whatever could not be had.
mkdir -p "$TENON_LOCAL"
(
    python3 scripts/local_tools.py frameworks tests/frameworks/requirements.txt || true
    python3 scripts/bare_root.py || true
    python3 scripts/review_tools.py || true
    use_venv models scripts/requirements.txt && exec python3 scripts/local_models.py
) \
    >"$TENON_LOCAL/downloads.log" 2>&1 &
downloads=$!
trap 'kill "$downloads" 2>/dev/null || true' EXIT

# Without them, the tests of the gateway's other HTTP parser say that they were skipped.
python3 scripts/llhttp_sources.py || true
step "release build" env TENON_WERROR=ON scripts/build.sh release
step "sanitized build" scripts/build.sh asan
finish

use_test_venv
step "unit tests" ctest --test-dir build/asan -j "$(cores)" --output-on-failure --no-tests=error
step lint scripts/lint.sh
step fuzzing scripts/fuzz.sh smoke
wait "$downloads" || cat "$TENON_LOCAL/downloads.log"
trap - EXIT
step "end-to-end tests" env TENON=build/asan/tenon python3 -m pytest -q -n "$(cores)" --dist worksteal
step "data races" scripts/check_races.sh
finish
echo "All checks passed in $SECONDS s."
