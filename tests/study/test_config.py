from pathlib import Path

import pytest
from typer.testing import CliRunner

from optifeat.cli import app
from optifeat.errors import InputError
from optifeat.study.config.experiments import check_estimators
from optifeat.study.config.loading import load_study

IRIS = {"builtin": "iris"}
SHIPPED = sorted((Path(__file__).parents[2] / "config").glob("*.yaml"))
TYPED = """\
output: résultats  # \u201cours\u201d
protocol: {seed: 10}
datasets:
  iris: {builtin: iris}
methods:
  pca: {}
"""


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.name)
def test_shipped_studies_are_valid(file):
    study = load_study(file)
    assert "raw" in study.methods
    try:
        check_estimators(study)
    except InputError as error:
        if 'pip install ".[' not in str(error):
            raise
        pytest.skip(str(error))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dimension": [1]}, "study.yaml: dimension: unknown key. Did you mean 'dimensions'"),
        ({"protocol": {"split": 3}}, "protocol.split: unknown key. Did you mean 'splits'"),
        ({"datasets": {"a": {"bultin": "iris"}}}, "datasets.a.bultin: .* Did you mean 'builtin'"),
        ({"methods": {"spac": {}}}, "'spac' is not a shipped name. Did you mean 'spca'"),
        ({"methods": {"lda": {"resources": {"mem": 1}}}}, "resources.mem: .* mean 'mem_mb'"),
        ({"classifiers": {"kn": {}}}, "Did you mean 'knn'"),
        ({"datasets": {"a": IRIS | {"target": 1.10}}}, "target: .*number 1.1. Put it in quotes"),
        ({"datasets": {"a": IRIS | {"drop": ["x", 2.0]}}}, "drop: .*number 2.0. Put it in quotes"),
        ({"datasets": {0.10: IRIS}}, "as 0.1. Put the name in quotes"),
        ({"dimensions": [0]}, "0 is not a dimension"),
        ({"metric": "f1_makro"}, "metric: .*f1_macro"),
        ({"protocol": {"splits": 3, "k_fold": 5}}, "different ways of splitting"),
        ({"protocol": {"repeats": 3}}, "repeats needs k_fold"),
        ({"methods": {"raw": {"estimator": "pca"}}}, "raw is the baseline"),
        ({"methods": {"pca": {}}, "report": {"focus": "pcs"}}, "focus: 'pcs' is not .* mean 'pca'"),
        ({"report": {"baseline": "knn"}}, "report.baseline: 'knn' is not .* It is a classifier"),
        ({"report": {"dimension": 7}}, "add 7 to `dimensions`"),
        ({"methods": {"m": {"estimator": "nowhere.Thing"}}}, "methods.m: .*no module 'nowhere'"),
        ({"methods": {"m": {"estimator": "sklearn.decomposition.PCa"}}}, "Did you mean 'PCA'"),
        ({"methods": {"m": {"estimator": "sklearn.svm.SVC"}}}, "has no transform method"),
        ({"methods": {"pca": {"params": {"witen": True}}}}, "Did you mean 'whiten'"),
        ({"methods": {"pca": {"tune": {"witen": [True]}}}}, "Did you mean 'whiten'"),
        ({"methods": {"pca": {"dimension_param": "k"}}}, "dimension_param: there is no 'k'"),
        ({"methods": {"pca": {"python": "no/python"}}}, "cannot run .*no/python"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(study, settings, message):
    with pytest.raises(InputError, match=message):
        check_estimators(load_study(study.edit(**settings).file))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("methods: {raw: {}}\nmethods: {pca: {}}\n", "line 2: .*'methods' is repeated"),
        ("methods: !!python/object/apply:os.getcwd []\n", "not valid YAML"),
        ("methods:\n\traw: {}\n", "line 2: not valid YAML"),
        ("", "must hold keys"),
    ],
)
def test_faulty_yaml_is_refused(study, text, message):
    study.file.write_text(text)
    with pytest.raises(InputError, match=message):
        load_study(study.file)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_study_file_reads_the_same_however_it_is_saved(study, encoding, line_end):
    study.file.write_bytes(TYPED.encode())
    plain = load_study(study.file)
    mark = "\ufeff" * (encoding == "utf-16-be")
    study.file.write_bytes((mark + TYPED.replace("\n", line_end)).encode(encoding))
    assert load_study(study.file) == plain
    assert plain.output.name == "résultats"


@pytest.mark.slow
def test_a_run_of_a_utf16_file_finds_paths_from_its_folder(study):
    study.file.write_bytes(TYPED.encode("utf-16"))
    study.run("--until", "fetch", "--cores=1")
    assert len(list(study.folder.glob("résultats/work/data/*.parquet"))) == 1


def test_a_file_that_is_not_text_is_refused(study):
    study.file.write_bytes(b"PK\x03\x04\x00\x81" * 20)
    with pytest.raises(InputError, match="Save it as UTF-8"):
        load_study(study.file)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("résultats", "\u201cresults\u201d", "Line 1 has a curly quote"),
        ("builtin", "\u2018builtin\u2019", "Line 4 has a curly quote"),
        ("output: ", "output:\xa0", "Line 1 has a non-breaking"),
        ("output: ", "output: \xa0", "Line 1 has a non-breaking"),
        ("output: ", "output: \u200b", "Line 1 has a non-breaking or invisible"),
        ("résultats  #", "results\xa0#", "Line 1 has a non-breaking"),
        ("résultats", "results\xa0", "Line 1 has a non-breaking"),
        ("builtin: ", "builtin:\xa0", "Line 4 has a non-breaking"),
        ("  pca", "\xa0\xa0pca", "Line 6 has a non-breaking"),
        ("pca: ", "pca:\xa0", "Line 6 has a non-breaking"),
        ("  pca", "\tpca", "Line 6 has a tab"),
        ("output: ", "output:\t", "Line 1 has a tab"),
        ("output: ", "output\uff1a", "Line 1 has a full-width colon"),
        ("output", "```yaml\noutput", "Line 1 has a Markdown fence"),
        ("résultats", r'"C:\Users"', "Line 1 has a backslash"),
        ("résultats", r'"out\new"', "control character"),
        ("résultats", "", "output: expected a path"),
        ("résultats", "2024-12-01", "found 2024-12-01. Give one, in quotes"),
        ("résultats", "2024-31-12", "line 1: .*cannot read '2024-31-12'"),
        ("seed: 10", "seed: 010", "line 2: .*010 would be 8"),
        ("seed: 10", "seed: 1:30", "line 2: .*1:30 would be 90"),
        ("pca: {}", "pca: {params: &loop {a: *loop}}", "line 6: .*recursive"),
    ],
)
def test_a_slip_in_typing_is_named(study, old, new, message):
    study.file.write_bytes(TYPED.replace(old, new).encode())
    with pytest.raises(InputError, match=message):
        load_study(study.file)


@pytest.mark.parametrize(
    ("typed", "note"),
    [
        ("l\u2019essai\xa0:\xa0\u201cA\u201d", "l\u2019essai\xa0:\xa0\u201cA\u201d"),
        ("'\u201cA\u201d\xa0'", "\u201cA\u201d\xa0"),
    ],
)
def test_typography_inside_text_is_kept(study, typed, note):
    study.file.write_bytes(f"{TYPED}report:\n  note: {typed}\n".encode())
    assert load_study(study.file).report.note == note


def test_exponents_are_numbers(study):
    study.file.write_text(
        "datasets: {iris: {builtin: iris}}\nmethods: {pca: {params: {tol: 1e-3}}}\n"
    )
    assert load_study(study.file).methods["pca"].params == {"tol": 0.001}


def test_overrides_reach_only_their_own_set_or_method(study):
    own = IRIS | {"protocol": {"k_fold": 4}, "dimensions": [3]}
    study.edit(
        datasets={"plain": IRIS, "own": own},
        methods={"pca": {}, "lda": {"dimensions": [1], "classifiers": {"logistic": {}}}},
    )
    cells = study.compute().groupby(["dataset", "method", "classifier", "dimension"]).size()
    assert cells.to_dict() == {
        ("plain", "raw", "knn", "full"): 3,
        ("plain", "raw", "logistic", "full"): 3,
        ("plain", "pca", "knn", "1"): 3,
        ("plain", "pca", "knn", "2"): 3,
        ("plain", "lda", "logistic", "1"): 3,
        ("own", "raw", "knn", "full"): 4,
        ("own", "raw", "logistic", "full"): 4,
        ("own", "pca", "knn", "3"): 4,
        ("own", "lda", "logistic", "1"): 4,
    }


@pytest.mark.slow
def test_too_many_cells_are_refused(study):
    study.edit(datasets={"far": {"openml": 61}}, protocol={"splits": 10**7})
    result = CliRunner().invoke(app, ["run", str(study.file), "-n"])
    assert result.exit_code == 2
    assert "the limit is 5,000,000" in result.output


def test_a_folder_with_someone_elses_report_is_refused(study):
    study.layout.root.mkdir()
    study.layout.page.write_text("mine")
    result = CliRunner().invoke(app, ["run", str(study.file)])
    assert result.exit_code == 2
    assert "already holds a report.html" in result.output
    assert study.layout.page.read_text() == "mine"
