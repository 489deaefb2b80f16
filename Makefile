PYTHON ?= python3
BIN := .venv/bin
XTTS_BIN := .venv-xtts/bin
LHOTSE_BIN := .venv-lhotse/bin
PINS := pyproject.toml constraints.txt
# The tests start hundreds of processes, which should not each compile the source or start threads.
PYTEST := PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q
FULL ?= results/full
TENTH ?= results/tenth
RELEASE ?= $(FULL)/releases/dsb-ifeval

.PHONY: all install test test-manual test-lab test-lhotse test-xtts lint format schemas
.PHONY: bench bench-acoustics bench-audit bench-compare bench-duplicates bench-faults bench-scaling bench-speech bench-verify bench-words

all: install
	@$(BIN)/earmark build all

install: .venv/.installed

test: .venv/.installed-dev
	$(PYTEST) -n auto --maxprocesses 4 --dist worksteal -m "not slow"

test-manual: .venv/.installed-slurm
	$(PYTEST) -n auto --maxprocesses 4 --dist worksteal tests/manual

# The slow tests, then whole builds under kills, Slurm, other instruction sets and new installations.
test-lab: .venv/.installed-slurm
	$(PYTEST) -n 2 --dist worksteal -m slow
	$(PYTEST) -n 2 --dist worksteal -rsP tests/lab

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile earmark

format: .venv/.installed-dev
	$(BIN)/ruff format .
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt Snakefile earmark

schemas: install
	$(BIN)/python -m earmark_builders.spine.json_schemas

bench: bench-acoustics bench-verify

bench-acoustics: install
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/acoustics.py
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/mesh_speed.py

.PHONY: bench-acoustics-accuracy
bench-acoustics-accuracy: install
	$(BIN)/python benchmarks/mesh_accuracy.py $(ROOMS) $(if $(RAYS),--rays $(RAYS))

bench-verify: .venv/.installed-dev $(FULL)/releases/dish-bench
	$(BIN)/python benchmarks/verify.py $(FULL)/releases/dish-bench

bench-duplicates: install
	$(BIN)/python benchmarks/duplicates.py --speech-cache results/demo/work/speech-cache

bench-faults: .venv/.installed-dev
	$(BIN)/earmark build all --preset smoke
	$(BIN)/python -m benchmarks.faults results/smoke/releases/*

bench-compare: install
	$(BIN)/python -m benchmarks.compare

bench-words: install
	$(BIN)/earmark build dsb-ifeval --set dsb-ifeval.all_cells=true --out results/words
	$(BIN)/python benchmarks/words.py results/words/releases/dsb-ifeval

bench-scaling: install
	$(BIN)/snakemake all --configfile benchmarks/tenth.yaml --config out=$(TENTH)
	$(BIN)/snakemake all --config preset=full out=$(FULL)
	$(BIN)/python benchmarks/stages.py $(FULL) --against $(TENTH)

$(FULL)/releases/%: | install
	$(BIN)/earmark build $* --preset full --out $(FULL)

# Lhotse needs torch, so it has an environment of its own.
test-lhotse: .venv/.installed-dev .venv-lhotse/.installed
	EARMARK_LHOTSE_PYTHON=$(CURDIR)/$(LHOTSE_BIN)/python $(PYTEST) tests/lhotse

bench-audit: .venv/.installed-dev .venv-lhotse/.installed
	$(BIN)/python benchmarks/audit.py --lhotse $(LHOTSE_BIN)/lhotse

# These two need torch, 6 GB, so it has an environment of its own.
test-xtts: .venv-xtts/.installed
	$(XTTS_BIN)/pytest -q tests/xtts

bench-speech: .venv-xtts/.installed
	$(XTTS_BIN)/python benchmarks/speech.py "$(RELEASE)"

$(BIN)/pip $(XTTS_BIN)/pip $(LHOTSE_BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || \
		{ echo "Earmark needs Python 3.11 to 3.14; name one, as in: make PYTHON=python3.13"; exit 2; }
	@$(PYTHON) -m venv $(@:/bin/pip=)

.venv/.installed: $(PINS) | $(BIN)/pip
	@echo "Installing Earmark into .venv"
	@$(BIN)/pip install -c constraints.txt -e . > .venv/install.log 2>&1 || { tail -n 30 .venv/install.log; exit 1; }
	@touch $@

# Tests take only the ONNX file from silero-vad, whose dependencies would bring in torch.
.venv/.installed-dev: $(PINS) | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	$(BIN)/pip install -q -c constraints.txt --no-deps silero-vad
	@touch $@ .venv/.installed

.venv/.installed-slurm: .venv/.installed-dev
	$(BIN)/pip install -q -c constraints.txt -e '.[slurm]'
	@touch $@

.venv-xtts/.installed: $(PINS) | $(XTTS_BIN)/pip
	$(XTTS_BIN)/pip install -q -c constraints.txt -e '.[xtts]' hypothesis pytest pytest-xdist
	@touch $@

# Lhotse imports urllib3 without declaring it.
.venv-lhotse/.installed: | $(LHOTSE_BIN)/pip
	$(LHOTSE_BIN)/pip install -q lhotse==1.33.0 torch==2.13.0 urllib3
	@touch $@
