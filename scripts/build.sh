#!/usr/bin/env bash
# Usage: scripts/build.sh release|asan|fuzz [TARGET...]
# Builds into build/, build/asan/ or build/fuzz/. TENON_WERROR=ON makes release warnings errors too.
set -euo pipefail
cd "$(dirname "$0")/.."

kind=${1:?which build: release, asan or fuzz}
shift
folder=build/$kind
options=(-DCMAKE_BUILD_TYPE=Debug -DTENON_WERROR=ON)
case $kind in
release) folder=build options=(-DCMAKE_BUILD_TYPE=Release "-DTENON_WERROR=${TENON_WERROR:-OFF}") ;;
asan) options+=(-DTENON_SANITIZE=ON -DTENON_TESTS=ON) ;;
fuzz) options+=(-DTENON_FUZZ=ON -DCMAKE_C_COMPILER=clang) ;;
*) echo "unknown build '$kind': use release, asan or fuzz" >&2 && exit 2 ;;
esac

cmake -S . -B "$folder" -G Ninja --log-level=WARNING "${options[@]}" >/dev/null
ninja -C "$folder" "$@"
