PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --python $(BIN)/python --system-certs
# pynauty compiles for the build machine's processor unless it is told otherwise. The setting keeps
# that build apart from others in uv's cache.
PORTABLE_CC := $(CC) $(if $(filter x86_64,$(shell uname -m)),-march=x86-64)
PORTABLE_PYNAUTY := --no-binary pynauty --config-settings-package pynauty:processor=any
# Python compiles what it imports and keeps the result, unless this variable forbids that.
BYTECODE := $(if $(PYTHONDONTWRITEBYTECODE),--compile-bytecode)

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
		$(INSTALL) --no-build-isolation --no-deps --reinstall-package gnncap --editable .

# In one call, so that uv compiles gnncap and pynauty while it fetches the rest.
.venv/installed: .python-version envs/requirements.txt pyproject.toml src/build_hook.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint envs/requirements.txt uv
	CC="$(PORTABLE_CC)" $(INSTALL) $(PORTABLE_PYNAUTY) $(BYTECODE) \
		--requirements envs/requirements.txt --build-constraints envs/requirements.txt \
		--reinstall-package gnncap --editable .
	touch $@
