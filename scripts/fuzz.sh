#!/usr/bin/env bash
# Usage: scripts/fuzz.sh SECONDS|smoke [NAME...]
# Runs fuzz/fuzz_NAME.c (default: all) from the seeds in fuzz/corpus/NAME/. `smoke` is a short run
# with a fixed seed. New inputs and findings go to build/fuzz/, never among the seeds.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

length=${1:?how many seconds, or smoke}
shift
names=("$@")
if [ $# -eq 0 ]; then
    for source in fuzz/fuzz_*.c; do
        source=${source#fuzz/fuzz_}
        names+=("${source%.c}")
    done
fi

scripts/build.sh fuzz "${names[@]/#/fuzz_}"
programs=()
for name in "${names[@]}"; do
    programs+=("build/fuzz/fuzz_$name" "build/fuzz/fuzz_$name"_with_*)
done
for program in "${programs[@]}"; do
    name=${program#build/fuzz/fuzz_}
    target=${name%_with_*} # the same source may be built with more than one library
    found=build/fuzz/corpus/$name
    log=build/fuzz/$name.log
    options=("-max_total_time=$length")
    if [ "$length" = smoke ]; then
        found=build/fuzz/smoke/$name
        rm -rf "$found"
        # Compared values include addresses, which would make each run try other inputs.
        options=(-seed=1 -use_cmp=0 -reload=0 -runs=30000 -max_total_time=10)
    fi
    [ ! -f "fuzz/$target.dict" ] || options+=("-dict=fuzz/$target.dict")
    mkdir -p "$found"
    if ! "$program" -timeout=25 "-artifact_prefix=build/fuzz/$name-" "${options[@]}" \
        "$found" "fuzz/corpus/$target" >"$log" 2>&1; then
        tail -n 80 "$log"
        echo "fuzz_$name failed; the whole log is $log" >&2
        exit 1
    fi
    echo "fuzz_$name: $(grep '^Done' "$log")"
done
