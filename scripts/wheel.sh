#!/usr/bin/env bash
# Builds a manylinux wheel in dist/. auditwheel copies into it the libraries that tenon links.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

use_venv wheel scripts/requirements-wheel.txt
plain=$(mktemp -d)
trap 'rm -rf "$plain"' EXIT
python3 -m pip wheel --quiet --no-index --no-deps --no-build-isolation --no-cache-dir \
    --wheel-dir "$plain" .
auditwheel repair --strip --wheel-dir dist "$plain"/*.whl
