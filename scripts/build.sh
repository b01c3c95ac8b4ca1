#!/usr/bin/env bash
# Usage: scripts/build.sh release|asan|tsan|fuzz [TARGET...]
# Builds into build/ for release, and else into build/KIND/. In a release build, TENON_WERROR=ON makes
# warnings errors and TENON_TESTS=ON adds the unit tests.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

kind=${1:?which build: release, asan, tsan or fuzz}
shift
folder=build/$kind
options=(-DCMAKE_BUILD_TYPE=Debug -DTENON_WERROR=ON)
case $kind in
release)
    folder=build
    options=(-DCMAKE_BUILD_TYPE=Release "-DTENON_WERROR=${TENON_WERROR:-OFF}"
        "-DTENON_TESTS=${TENON_TESTS:-OFF}")
    ;;
asan) options+=(-DTENON_SANITIZE=ON -DTENON_TESTS=ON) ;;
tsan) options+=(-DCMAKE_C_FLAGS=-fsanitize=thread -DTENON_TESTS=ON) ;;
fuzz) options+=(-DTENON_FUZZ=ON -DTENON_TESTS=ON -DCMAKE_C_COMPILER=clang) ;;
*) echo "unknown build '$kind': use release, asan, tsan or fuzz" >&2 && exit 2 ;;
esac

cmake -S . -B "$folder" -G Ninja --log-level=WARNING "${options[@]}" >/dev/null
# Progress is for a terminal; a log gets the diagnostics alone.
if [ -t 1 ]; then
    exec ninja -C "$folder" "$@"
fi
NINJA_STATUS="[progress] " ninja -C "$folder" "$@" | sed -e '/^\[progress\] /d' -e '/^ninja: Entering/d'
