# `make` runs the default study and `make test` the tests. Each first sets up .venv if it must.
PYTHON ?= python3
STUDY ?= config/config.yaml
SITE ?= site
INSTALLED := .venv/.installed

.PHONY: study test quick docs lint install pins schema

study: $(INSTALLED)
	.venv/bin/optifeat run "$(STUDY)"

test: $(INSTALLED)
	.venv/bin/pytest -n auto --dist worksteal

# For use while working. It runs one case of each test, and leaves out the slow ones.
quick: $(INSTALLED)
	.venv/bin/pytest -n auto --dist worksteal --quick

# Open site/index.html afterwards. It needs no server and no network.
docs: $(INSTALLED)
	.venv/bin/sphinx-build --quiet --fail-on-warning --conf-dir docs/site . "$(SITE)"

lint: $(INSTALLED)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/snakefmt --check Snakefile workflow
	.venv/bin/snakemake --lint

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("optifeat needs Python 3.11 or later: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --disable-pip-version-check uv
	@# uv is far quicker, but does not read pip's settings, such as a site's own index.
	.venv/bin/uv pip install --quiet --compile-bytecode --python .venv -c constraints.txt -e ".[dev,slurm,cluster-generic]" \
		|| .venv/bin/pip install --quiet -c constraints.txt -e ".[dev,slurm,cluster-generic]"
	touch $@

# Moves the pins to the newest versions that pyproject.toml allows.
pins: $(INSTALLED)
	.venv/bin/uv pip compile --quiet --upgrade --universal --python-version 3.11 --all-extras \
		--no-header --no-annotate pyproject.toml -o constraints.txt

schema: $(INSTALLED)
	.venv/bin/python -m optifeat.study.config.schema > workflow/schemas/config.schema.json
