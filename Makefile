PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: install run test lint gpu-check result

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

# DVC refuses a dvc.lock that git ignores. So unless you keep your own, it waits among the outputs.
run: install
	@if [ ! -e dvc.lock ]; then \
		trap 'test ! -e dvc.lock || mv dvc.lock outputs/dvc.lock' EXIT; trap 'exit 130' INT TERM; \
		test ! -e outputs/dvc.lock || cp outputs/dvc.lock dvc.lock; \
	fi; \
	.venv/bin/dvc repro
	@.venv/bin/deadpan scores

test: install
	.venv/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/lint-imports --no-cache
	.venv/bin/pyright

gpu-check: install
	.venv/bin/python -m pip install --quiet --constraint constraints.txt sentence-transformers
	.venv/bin/python benchmarks/gpu_check.py
	.venv/bin/python -m pip install --quiet --upgrade --target .venv/newest-torch "torch<3"
	PYTHONPATH=.venv/newest-torch .venv/bin/python benchmarks/gpu_check.py --only extraction

# Keep the last run in git: make result NAME=twitter-default
result:
	@test -n "$$NAME" || { echo "error: name the result, as in: make result NAME=my-run"; exit 1; }
	mkdir -p "results/$$NAME"
	install -m 644 params.yaml outputs/metrics.json outputs/predictions.csv \
		outputs/out_of_fold.csv "results/$$NAME"
