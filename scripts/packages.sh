#!/usr/bin/env bash
# Usage: scripts/packages.sh GROUP...
# Installs the system packages that those groups lack on Debian and Ubuntu; elsewhere, names them.
set -euo pipefail
exec >&2

# A probe decides what is missing, so a tool that came from somewhere else is good enough.
table() {
    cat <<'TABLE'
# group  Debian                Homebrew    probe
build    build-essential       -           program cc
build    cmake                 cmake       program cmake
build    ninja-build           ninja       program ninja
build    pkg-config            pkgconf     program pkg-config
build    libcurl4-openssl-dev  curl        library libcurl
build    libevent-dev          libevent    library libevent_core
build    libpcre2-dev          pcre2       library libpcre2-8
build    libyaml-dev           libyaml     library yaml-0.1
build    liburiparser-dev      uriparser   library liburiparser
build    libssl-dev            openssl     library libcrypto
build    libutf8proc-dev       utf8proc    library libutf8proc
build    libsqlite3-dev        sqlite      library sqlite3
build    libcsv-dev            libcsv      header csv.h
build    libhttp-parser-dev    llhttp      http_parser
checks   libhttp-parser-dev    -           header http_parser.h
python   python3-venv          python      python_with_venv
quick    git                   git         program git
quick    curl                  curl        program curl
quick    jq                    jq          program jq
quick    libcmocka-dev         cmocka      library cmocka
checks   git                   git         program git
checks   curl                  curl        program curl
checks   jq                    jq          program jq
checks   libpq-dev             libpq       library libpq
checks   libcmocka-dev         cmocka      library cmocka
checks   clang                 llvm        program clang
checks   clang-format          llvm        program clang-format
checks   clang-tidy            llvm        program clang-tidy
checks   libclang-rt-dev       llvm        fuzzer_runtime
checks   shellcheck            shellcheck  program shellcheck
servers  postgresql            postgresql  postgres_server
servers  chromium              chromium    program chromium
convert  poppler-utils         poppler     program pdftotext
convert  pandoc                pandoc      program pandoc
convert  gnumeric              gnumeric    program ssconvert
convert  csvkit                csvkit      program in2csv
convert  mblaze                mblaze      program mshow
deb      dpkg-dev              -           program dpkg-shlibdeps
deb      file                  -           program file
installs ccache                ccache      program ccache
installs git                   git         program git
installs mmdebstrap            -           program mmdebstrap
installs bubblewrap            -           program bwrap
installs zsh                   zsh         program zsh
installs fish                  fish        program fish
installs groff-base            groff       program groff
servers  prometheus            prometheus  program promtool
servers  systemd               -           program systemd-analyze
bench    nginx-light           nginx       nginx_server
bench    postgresql            postgresql  postgres_server
bench    chromium              chromium    program chromium
TABLE
}

program() { command -v "$1"; }
library() { pkg-config --exists "$1"; }
header() { echo "#include <$1>" | cc -I"${HOMEBREW_PREFIX:-/usr/local}/include" -E -; }
http_parser() { library 'libllhttp >= 8.1' || header http_parser.h; }
python_with_venv() { python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))'; }
postgres_server() { program initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb'; }
nginx_server() { PATH=$PATH:/usr/sbin program nginx; }
fuzzer_runtime() { compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer*"; }

debian=""
homebrew=""
while read -r group package formula probe argument; do
    [[ " $* " == *" $group "* ]] || continue
    "$probe" "$argument" </dev/null >/dev/null 2>&1 && continue
    # llhttp is maintained and http-parser is not, but Debian 12 has only the second as a library.
    if [ "$probe" = http_parser ] && apt-cache show libllhttp-dev 2>/dev/null | grep . >/dev/null; then
        package=libllhttp-dev
    fi
    [[ "$debian " == *" $package "* ]] || debian+=" $package"
    [[ $formula == - || "$homebrew " == *" $formula "* ]] || homebrew+=" $formula"
done < <(table)
[ -n "$debian" ] || exit 0

install_with_apt() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120) packages
    [ "$(id -u)" -eq 0 ] || apt=(sudo "${apt[@]}")
    read -ra packages <<<"$debian"
    echo "Installing system packages:$debian"
    "${apt[@]}" update || true # one unreachable source need not stop the installation
    "${apt[@]}" install -y --no-install-recommends "${packages[@]}"
}

if ! { program apt-get >/dev/null && install_with_apt; }; then
    echo "Some system packages are missing. Install them, then run make again."
    echo "  Debian, Ubuntu:  sudo apt-get install$debian"
    [[ $debian != *build-essential* ]] || echo "  macOS:           xcode-select --install"
    [ -z "$homebrew" ] || echo "  Homebrew:        brew install$homebrew"
    [[ $homebrew != *llvm* ]] || echo "                   export PATH=\"\$(brew --prefix llvm)/bin:\$PATH\""
    exit 1
fi
