# Every target sets up what it needs: system packages, .venv/, and then models and libraries on demand.

PYTHON_VERSION := $(file < .python-version)
PYTHON ?= python$(PYTHON_VERSION)
LITESEAL := .venv/bin/liteseal
PYTEST := .venv/bin/python -m pytest -n auto --maxprocesses 4 --dist loadfile

CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
NEW_LITEX_VERSION := 2026.08
NEW_LITEX := build/litex-$(NEW_LITEX_VERSION)
LITEX_TESTS := tests/soc/adapter/test_end_to_end.py tests/soc/test_interconnect.py tests/soc/test_promises.py \
	tests/soc/test_system.py tests/soc/test_dram_ports.py \
	tests/boards/test_elaborate.py tests/sim/verilator/test_board.py

# PACKAGE:PROBE pairs. A package is installed unless its probe, a command or a path, exists.
PACKAGES := \
	g++:g++ \
	ccache:ccache \
	cmake:cmake \
	verilator:verilator \
	iverilog:iverilog \
	tcl:tclsh \
	gcc-riscv64-unknown-elf:riscv64-unknown-elf-gcc \
	gdb-multiarch:gdb-multiarch \
	device-tree-compiler:dtc \
	newlib-source:/usr/src/newlib \
	xz-utils:xz \
	patch:patch \
	openssl:openssl \
	zlib1g-dev:/usr/include/zlib.h \
	libevent-dev:/usr/include/event2/event.h \
	libjson-c-dev:/usr/include/json-c/json.h
LINT_PACKAGES := clang-tidy-22:clang-tidy-22
LINUX_PACKAGES := gcc-riscv64-linux-gnu:riscv64-linux-gnu-gcc flex:flex bison:bison bc:bc dpkg-dev:dpkg-source

.PHONY: help demo test test-quick test-cxx test-boot test-cpus test-litex test-ports lint docs boards survey setup packages clean
.PHONY: linux test-variants test-formal test-rust test-sampling test-linux setup-linux

help:
	@echo "make demo        run the ten workloads with and without protection, then three attacks"
	@echo "make linux       build Linux once, and give a shell on the simulated SoC"
	@echo "make test        run all tests but the long groups below"
	@echo "make test-quick  run the tests that need no Verilator model"
	@echo "make test-cxx    check C++, after fetching and building its library"
	@echo "make test-boot   check flash boot with the BIOS, the serial port and a design of your own"
	@echo "make test-cpus   check Precise and Fail-stop on every other CPU"
	@echo "make test-formal run the proofs and equivalence checks"
	@echo "make test-linux  check Linux: its shell, the attacks on it, its study and its boot from flash"
	@echo "make test-litex  check the drop-in, board builds and runs on LiteX $(NEW_LITEX_VERSION)"
	@echo "make test-ports  check the AXI4 export on every width, and the whole SoC on every kind of bus"
	@echo "make test-rust   check the Rust example, with rustup"
	@echo "make test-sampling  check sampled simulation on the other schemes and memories"
	@echo "make test-variants  check other SoC configurations that need a model of their own"
	@echo "make lint        check style, types, imports, the manual's links, and C and C++"
	@echo "make docs        build the manual as a site, in build/docs/"
	@echo "make boards      place and route every board (hours)"
	@echo "make survey      try the drop-in on every target of litex-boards that has DRAM"
	@echo "make setup       only install what is missing"
	@echo "make clean       remove build/ and .venv/"

demo: setup
	$(LITESEAL) bench --size tiny --out build/demo/bench
	$(LITESEAL) attack spoofing relocation replay --out build/demo/attack

linux: setup-linux
	@$(LITESEAL) linux

test: setup
	$(PYTEST) $(TESTS)

test-quick: setup
	$(PYTEST) -m "not slow" $(TESTS)

# Each long group is the pytest marker of the same name.
test-cxx test-boot test-cpus test-formal test-ports test-sampling test-variants: test-%: setup
	$(PYTEST) -m $* $(TESTS)

test-rust: setup
	rustup component add rust-src
	$(PYTEST) -m rust $(TESTS)

test-linux: setup-linux
	$(PYTEST) -m linux $(TESTS)

# The same product on conda-forge's LiteX, which is newer than PyPI's.
test-litex: $(NEW_LITEX)/installed
	$(NEW_LITEX)/bin/python -m pytest -m 'litex or variants or boot or not long' $(or $(TESTS),$(LITEX_TESTS))

lint: setup
	@$(MAKE) --no-print-directory packages PACKAGES="$(LINT_PACKAGES)"
	.venv/bin/python .ci/lint.py

docs: setup
	.venv/bin/python .ci/lint.py docs
	@echo "The manual is in build/docs/index.html"

boards: setup .venv/installed-gowin
	.venv/bin/python -m liteseal.boards.survey build

survey: setup .venv/installed-survey
	.venv/bin/python -m liteseal.boards.drop_in_survey $(TARGETS)

setup: packages .venv/installed

setup-linux: setup .venv/installed-linux
	@$(MAKE) --no-print-directory packages PACKAGES="$(LINUX_PACKAGES)"

packages:
	@command -v $(PYTHON) >/dev/null || \
		{ echo "error: $(PYTHON) was not found: install Python $(PYTHON_VERSION), or set PYTHON" >&2; exit 2; }
	@missing=; \
	for entry in $(PACKAGES); do \
		test -e "$${entry#*:}" || command -v "$${entry#*:}" >/dev/null || missing="$$missing $${entry%%:*}"; \
	done; \
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || missing="$$missing $(notdir $(PYTHON))-venv"; \
	test -n "$$missing" || exit 0; \
	sudo=; test "$$(id -u)" = 0 || sudo=sudo; \
	for command in apt-get $$sudo; do \
		command -v $$command >/dev/null || \
			{ echo "error: $$command was not found; install these packages manually:$$missing" >&2; exit 2; }; \
	done; \
	echo "Installing system packages$${sudo:+ through sudo}:$$missing"; \
	$$sudo apt-get update -qq; \
	$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $$missing

.venv/installed: pyproject.toml setup.py | packages
	$(PYTHON) -m venv .venv
	@echo "Installing Python packages into .venv/"
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --use-pep517 --editable '.[dev,docs,cluster]'
	@touch $@

.venv/installed-%: .venv/installed
	@echo "Installing the extra $* into .venv/"
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --use-pep517 --editable '.[$*]'
	@touch $@

$(NEW_LITEX)/installed: pyproject.toml setup.py | packages
	@test -n "$(CONDA)" || { echo "error: micromamba, mamba or conda is needed, to install LiteX" >&2; exit 2; }
	rm -rf $(NEW_LITEX)
	$(CONDA) create --yes --quiet --prefix "$(CURDIR)/$(NEW_LITEX)" --override-channels --channel conda-forge \
		python=$(PYTHON_VERSION) pip $(addsuffix =$(NEW_LITEX_VERSION),litex litedram liteeth litespi)
	$(NEW_LITEX)/bin/python -m pip install --quiet --disable-pip-version-check --editable . \
		litex==$(NEW_LITEX_VERSION) hypothesis pytest
	@touch $@

clean:
	rm -rf build .venv
