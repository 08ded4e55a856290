PYTHON ?= python3
VENV ?= .venv

.PHONY: demo test lint

demo: $(VENV)/.installed
	$(VENV)/bin/cifar-report run --grayscale --data digits
	@echo
	@echo "That was the built-in set of digits. For the real CIFAR-10 (a download of 170 MB, once):"
	@echo "  $(VENV)/bin/cifar-report run --grayscale"

test: $(VENV)/.installed-dev
	$(VENV)/bin/python -X warn_default_encoding -m pytest -n 2 --dist loadfile

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg | $(VENV)/bin/pip
	$(VENV)/bin/pip install -e .
	touch $@

$(VENV)/.installed-dev: setup.cfg | $(VENV)/bin/pip
	$(VENV)/bin/pip install -e '.[dev,cluster,onnx]'
	touch $@ $(VENV)/.installed
