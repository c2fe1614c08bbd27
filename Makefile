# Sets up .venv, then hands over to nox: `make NAME` runs the session NAME of noxfile.py.

PYTHON ?= python3
SESSIONS := demo test lint format large regress coverage mutation formal bitstreams wheel platforms
READY := .venv/.ready

.PHONY: help $(SESSIONS)

help: $(READY)
	@.venv/bin/python -m nox --list

$(SESSIONS): $(READY)
	@.venv/bin/python -m nox --session $@ -- $(ARGS)

$(READY): pyproject.toml
	@"$(PYTHON)" -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Eddy needs Python \
	3.11 or later, not " + sys.version.split()[0] + ": try make PYTHON=python3.12")'
	@echo "Installing Eddy and its tools into .venv" >&2
	@.venv/bin/python -m pip --version >/dev/null 2>&1 || "$(PYTHON)" -m venv --clear .venv
	@.venv/bin/python -m pip install --quiet --disable-pip-version-check uv
	@.venv/bin/python -m uv pip install --python .venv/bin/python --compile-bytecode \
		--editable ".[cluster,cocotb,fpga]" --group dev
	@touch $@
