#!/usr/bin/env bash
# Usage: scripts/check_headers.sh [FOLDER]
# Compiles each header alone, which finds a missing include, and then all of them in one file, which
# finds a name that is defined twice. FOLDER is the project, by default this one.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "${1:-.}"

read -ra libraries <<<"$(pkg-config --cflags libcurl libevent_core libpcre2-8 yaml-0.1 liburiparser \
    libcrypto libutf8proc sqlite3) $(pkg-config --cflags libpq 2>/dev/null || true)"
compile=(cc -std=c11 -fsyntax-only -Wall -Werror -D_DEFAULT_SOURCE -D_POSIX_C_SOURCE=200809L
    -DPCRE2_CODE_UNIT_WIDTH=8 -Iinclude -Isrc -Iapps ${libraries[@]+"${libraries[@]}"} -x c)
headers() { find include src apps -name '*.h' | sort; }

failed=0
headers | xargs -P "$(cores)" -I HEADER "${compile[@]}" -include HEADER /dev/null || failed=1
# Twice, to find a missing include guard.
{ headers && headers; } | sed 's/.*/#include "&"/' | "${compile[@]}" - || failed=1
exit "$failed"
