#!/usr/bin/env bash
# The quick check: an optimised build, the unit tests, and the end-to-end tests that need no
# download or server. Arguments go to pytest.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

step build env TENON_TESTS=ON scripts/build.sh release
finish

use_test_venv
step "unit tests" ctest --test-dir build -j "$(cores)" --output-on-failure --no-tests=error
# Twice the cores, since these tests spend much of their time waiting.
step "end-to-end tests" env TENON=build/tenon python3 -m pytest -q -n "$((2 * $(cores)))" \
    --dist worksteal -m "not (real_model or external or slow)" "$@"
finish
echo "The quick checks passed in $SECONDS s."
