# A thin front on CMake and scripts/. docs/internals/development.md describes each target.

FUZZ_SECONDS ?= 60

.PHONY: all deb wheel demo check test lint format fuzz bench prices clean

all:
	@scripts/packages.sh build
	@scripts/build.sh release >&2

deb: all
	@scripts/packages.sh deb
	@cd build && cpack

wheel:
	@scripts/packages.sh build python
	@scripts/wheel.sh

demo: all
	@scripts/demo.sh "$$MODEL"

check:
	@scripts/packages.sh build python quick
	@scripts/check.sh

test:
	@scripts/packages.sh build python checks servers convert deb installs
	@scripts/test.sh

lint:
	@scripts/packages.sh build python checks
	@scripts/lint.sh

format:
	@scripts/packages.sh python checks
	@scripts/lint.sh format

fuzz:
	@scripts/packages.sh build checks
	@scripts/fuzz.sh $(FUZZ_SECONDS) $(FUZZ)

bench: all
	@scripts/packages.sh python bench
	@scripts/bench.sh $(BENCH)

prices:
	@scripts/packages.sh python
	@scripts/prices.sh

# Keeps .local/, which is slow to download again.
clean:
	rm -rf build dist .mypy_cache .pytest_cache .ruff_cache
