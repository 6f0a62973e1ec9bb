"""The manual's examples run, its links lead somewhere, and its lists are whole."""

import importlib
import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from unittest import mock

import jsonschema
import pandas as pd
import pytest
import yaml

from optifeat.study.config import model as config
from optifeat.study.config import presets
from optifeat.study.config.loading import check_study, load_study
from optifeat.study.config.schema import schema_text
from optifeat.study.splits.protocol import Protocol
from tests.manual import ROOT, arguments, blocks, commands
from tests.study.harness import optifeat
from tests.study.test_commands import invoke, patients

PAGES = [ROOT / folder / "README.md" for folder in (".", "config", "examples/paper")]
PAGES += [ROOT / "CHANGELOG.md"]
PAGES += sorted(ROOT.glob("docs/*.md"))
OWN_DATA = ROOT / "docs/own-data.md"
BASE_STUDY = {"datasets": {"iris": {"builtin": "iris"}}, "methods": {}}


def pages_with(language, but=None):
    chosen = [page for page in PAGES if blocks(page, language) and page != but]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: str(page.relative_to(ROOT)))


def run_python(page, folder):
    script = "\n".join(blocks(page, "python"))
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pages_with("python", but=OWN_DATA)
def test_python_examples_run(page, tmp_path):
    run_python(page, tmp_path)


@pytest.mark.slow
def test_the_walk_through_of_ones_own_table(tmp_path):
    old, new = (
        patients(*both).rename(columns={"result: yes?": "diagnosis"}).rename_axis("id")
        for both in ((150, 0), (9, 1))
    )
    old.to_excel(tmp_path / "patients.xlsx")
    new.iloc[:, :3].to_csv(tmp_path / "new.csv")
    for _, *words in commands(OWN_DATA):
        optifeat(*words, cwd=tmp_path)
    assert "autotransform" in run_python(OWN_DATA, tmp_path)
    assert pd.read_csv(tmp_path / "new-2d.csv", index_col="id").shape == (9, 2)
    predictions = pd.read_csv(tmp_path / "predictions.csv", index_col="id")
    assert predictions["prediction"].equals(new["diagnosis"])


def test_the_readmes_comparison_starts(tmp_path, monkeypatch):
    """The walk-through above runs such a study to its end."""
    patients(150, 0).rename(columns={"result: yes?": "diagnosis"}).to_csv(tmp_path / "patients.csv")
    monkeypatch.chdir(tmp_path)
    with mock.patch("optifeat.one_table.race.launch", side_effect=SystemExit(0)) as run:
        invoke(*arguments("README.md", "compare"))
    assert run.called and load_study(tmp_path / "comparison/study.yaml").datasets


def test_every_command_is_one_that_a_test_runs():
    """Installing is left to .ci/run. Benchmarks take hours, so only their names are checked."""
    run_elsewhere = {
        "README.md": ["compare"],
        "docs/own-data.md": ["compare", "predict", "run", "transform"],
        "docs/cluster.md": ["init", "run", "run", "run", "status", "report"],
        "docs/sharing.md": ["export", "merge"],
        "examples/paper/README.md": ["run", "export"],
    }
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.M)
    for page in PAGES:
        ours = [words[1] for words in commands(page) if words[0] == "optifeat"]
        assert ours == run_elsewhere.get(str(page.relative_to(ROOT)), [])
        for words in commands(page):
            match words:
                case ["python", "-m", "benchmarks", *_]:
                    pass  # The next test checks the names.
                case ["make", *names]:
                    assert set(names) <= set(targets)
                case ["pip", "install", *_, wanted]:
                    assert set(re.findall(r"\w+", wanted)) <= set(project["optional-dependencies"])
                case ["pytest", folder]:
                    assert (ROOT / folder).is_dir()
                case ["apptainer", "build", _, recipe]:
                    assert (ROOT / recipe).is_file()
                case _:
                    assert words[0] in ("optifeat", "pdflatex", "bibtex", "cd", "source")


def test_the_manual_names_no_benchmark_that_is_gone():
    listing = subprocess.check_output([sys.executable, "-m", "benchmarks"], cwd=ROOT, text=True)
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    named = re.findall(r"(?:python -m benchmarks[ .]|benchmarks/)([a-z][\w-]*)", manual)
    assert named and set(named) <= set(re.findall(r"^  (\S+)", listing, re.M))


@pages_with("yaml")
def test_study_examples_are_valid(page):
    for block in blocks(page, "yaml"):
        if block.startswith("partitions:"):  # It is Slurm's, and the cluster's tests use it.
            continue
        settings = BASE_STUDY | yaml.safe_load(block)
        check_study(settings, ROOT, page.name)
        jsonschema.validate(settings, json.loads(schema_text()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_every_key_and_shipped_name_is_in_the_reference():
    models = [
        config.Study,
        config.Dataset,
        config.Method,
        config.Report,
        config.Resources,
        Protocol,
    ]
    names = [key for model in models for key in model.model_fields]
    reference = (ROOT / "config/README.md").read_text("utf-8")
    assert not [
        n for n in [*names, *presets.METHODS, *presets.CLASSIFIERS] if f"`{n}`" not in reference
    ]


@pytest.mark.parametrize("module", ["", ".families", ".criteria", ".metrics", ".stats", ".plots"])
def test_every_public_name_is_in_the_api_page(module):
    page = (ROOT / "docs/api.md").read_text("utf-8")
    public = importlib.import_module(f"optifeat{module}").__all__
    assert not [name for name in public if not re.search(rf"[`.]{name}[`(]", page)]


def test_the_stored_schema_is_the_models_and_passes_the_shipped_studies():
    stored = json.loads((ROOT / "workflow/schemas/config.schema.json").read_text())
    assert stored == json.loads(schema_text())
    for study in ROOT.glob("config/*.yaml"):
        jsonschema.validate(yaml.safe_load(study.read_text("utf-8")), stored)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(BASE_STUDY | {"dimension": [1]}, stored)


@pytest.mark.parametrize(
    "name", ["config", "benchmark", "ablation", "noisy-and-wide", "talent", "talent-classes"]
)
def test_studies_on_development_data_say_so_in_their_reports(name):
    study = yaml.safe_load((ROOT / f"config/{name}.yaml").read_text("utf-8"))
    assert "development data" in study["report"]["note"].lower()


def test_the_architecture_page_names_real_files_and_what_they_define():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")

    def find(name):
        return next(filter(Path.exists, (ROOT / "src/optifeat" / name, ROOT / name)), None)

    assert not [name for name in re.findall(r"`(\w+/[\w/.]*)`", page) if not find(name)]
    steps = re.findall(r"^\| \d+ \| `(.*?)` \| (.*?) \|", page, re.M)
    assert len(steps) >= 12
    for file, names in steps:
        for name in re.findall(r"\w+", names):
            assert re.search(rf"(def|class|macro) {name}\b", find(file).read_text("utf-8"))
