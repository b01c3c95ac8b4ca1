#!/usr/bin/env bash
# Usage: scripts/lint.sh [format]
# Runs every static check; `format` rewrites the files instead.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# sources PATTERN: the project's own files of that name, each ended by a NUL.
sources() {
    find . \( -name '.?*' -o -name build -o -name node_modules -o -name corpus \) -prune \
        -o -type f -name "$1" -print0
}

check_c_format() { sources '*.[ch]' | xargs -0 clang-format --dry-run --Werror; }
check_python_style() { ruff format --diff --quiet . && ruff check --quiet .; }
check_python_types() { python3 -m mypy; }
check_shell() { sources '*.sh' | xargs -0 shellcheck -x .ci/run; }

check_javascript() {
    local programs packages
    { read -r programs && read -r packages; } < <(python3 scripts/node_packages.py) || return
    PATH=$programs:$PATH NODE_PATH=$packages "$packages/.bin/eslint" --max-warnings 0 . &&
        PATH=$programs:$PATH "$packages/.bin/tsc" --project apps/gateway/console
}

# The fuzz build is the one whose compilation database lists every C file.
check_c_tidy() {
    scripts/build.sh fuzz build.ninja >/dev/null || return
    sources '*.c' | xargs -0 -n 1 -P "$(cores)" clang-tidy -p build/fuzz --quiet 2>&1 |
        sed '/ generated\.$/d'
}

use_test_venv
if [ "${1:-}" = format ]; then
    sources '*.[ch]' | xargs -0 clang-format -i
    ruff check --quiet --fix-only .
    ruff format --quiet .
    exit
fi
step clang-format check_c_format
step layout python3 scripts/check_layout.py
step headers scripts/check_headers.sh
step ruff check_python_style
step mypy check_python_types
step shellcheck check_shell
step javascript check_javascript
step clang-tidy check_c_tidy
finish
