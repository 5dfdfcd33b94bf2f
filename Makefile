PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# pynauty compiles for the build machine's processor unless it is told otherwise.
PORTABLE_CC := $(CC) $(if $(filter x86_64,$(shell uname -m)),-march=x86-64)

.PHONY: all setup test unlock

all: setup
	@if [ -n "$$(ls .snakemake/locks 2>/dev/null)" ]; then \
		echo "A run is active here, or was killed. If none is active, type: make unlock all" >&2; \
		exit 1; \
	fi
	$(BIN)/snakemake --cores all --rerun-incomplete $(ARGS)

test: setup
	$(BIN)/pytest --numprocesses 2

unlock: setup
	$(BIN)/snakemake --unlock

# The import fails if the package is missing, or if its Cython sources changed since the build.
setup: .venv/installed
	@$(BIN)/python -c 'import gnncap.graphs' 2>/dev/null || \
		$(BIN)/pip install --no-build-isolation --no-deps --editable .

.venv/installed: .python-version envs/requirements.txt pyproject.toml src/build_hook.py
	$(PYTHON) -m venv .venv
	CC="$(PORTABLE_CC)" $(BIN)/pip install --no-binary pynauty --no-cache-dir \
		--constraint envs/requirements.txt pynauty
	$(BIN)/pip install --requirement envs/requirements.txt
	rm -f src/gnncap/compiled.sha256
	touch $@
