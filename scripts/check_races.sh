#!/usr/bin/env bash
# Runs the tests that use several threads under ThreadSanitizer. Arguments go to pytest.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

unit_tests=(test_api test_record test_store)
scripts/build.sh tsan
use_test_venv

# GCC's sanitizer cannot start under the wide address randomisation of newer kernels.
run=(env TENON=build/tsan/tenon TSAN_OPTIONS=halt_on_error=1)
if setarch -R true 2>/dev/null; then
    run+=(setarch -R)
fi
for name in "${unit_tests[@]}"; do
    step "$name" "${run[@]}" ctest --test-dir build/tsan -R "^$name\$" --output-on-failure \
        --no-tests=error
done
step "client and gateway" "${run[@]}" python3 -m pytest -q -n "$(cores)" --dist worksteal \
    -m "threads and not real_model" "$@"
finish
