#!/usr/bin/env bash
# Refreshes the prices in data/models.yaml from the newest releases of the two tables.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

use_venv prices scripts/requirements-prices.txt
python3 -m pip install --quiet --upgrade genai-prices
# Only one data file of LiteLLM is read, so none of its dependencies is needed.
python3 -m pip install --quiet --upgrade --no-deps litellm
python3 scripts/refresh_prices.py "$@"
