#!/usr/bin/env bash
# Usage: scripts/action.sh identify|install|review
# The steps of the GitHub Action in action.yml.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
programs=$RUNNER_TEMP/tenon-bin

case $1 in
identify)
    # The program links the system's libraries, so a build holds for one release of the system.
    digest=$(cd "$source" && find CMakeLists.txt apps cmake data include src -type f -print0 |
        LC_ALL=C sort -z | xargs -0 sha256sum /etc/os-release | sha256sum)
    echo "digest=${digest%% *}" >>"$GITHUB_OUTPUT"
    ;;
install)
    "$source/scripts/packages.sh" build
    if [ ! -x "$programs/tenon" ]; then
        "$source/scripts/build.sh" release tenon_cli
        install -D "$source/build/tenon" "$programs/tenon"
    fi
    echo "$programs" >>"$GITHUB_PATH"
    ;;
review)
    if [ -z "$BASE" ]; then
        echo "::error::This event is no pull request, so give the action a \`base\`."
        exit 2
    fi
    # This event checks out the default branch unless told otherwise, and that would always pass.
    if [ "${GITHUB_EVENT_NAME-}" = pull_request_target ] && ! git merge-base --is-ancestor "$PR_HEAD" HEAD; then
        echo "::error::The checkout lacks the pull request. Give actions/checkout its head as \`ref\`."
        exit 2
    fi
    read -rd '' -a more <<<"$ARGS" || true
    exec "$programs/tenon" review --base "$BASE" --model "$MODEL" --fail-on "$FAIL_ON" --fail-closed \
        --format github --summary "$GITHUB_STEP_SUMMARY" ${MAX_COST:+--max-cost "$MAX_COST"} "${more[@]}"
    ;;
esac
