from pathlib import Path

import pytest
from typer.testing import CliRunner

from optifeat.cli import app
from optifeat.errors import InputError
from optifeat.study.loading import load_study
from optifeat.study.recipes import check_estimators

IRIS = {"builtin": "iris"}
SHIPPED = sorted((Path(__file__).parents[2] / "config").glob("*.yaml"))


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.name)
def test_shipped_studies_are_valid(file):
    study = load_study(file)
    check_estimators(study)
    assert "raw" in study.methods


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dimension": [1]}, "study.yaml: dimension: unknown key. Did you mean 'dimensions'"),
        ({"protocol": {"split": 3}}, "protocol.split: unknown key. Did you mean 'splits'"),
        ({"datasets": {"a": {"bultin": "iris"}}}, "datasets.a.bultin: .* Did you mean 'builtin'"),
        ({"methods": {"spac": {}}}, "'spac' is not a shipped name. Did you mean 'spca'"),
        ({"methods": {"lda": {"resources": {"mem": 1}}}}, "resources.mem: .* mean 'mem_mb'"),
        ({"classifiers": {"kn": {}}}, "Did you mean 'knn'"),
        ({"dimensions": [0]}, "0 is not a dimension"),
        ({"metric": "f1"}, "metric: .*f1_macro"),
        ({"protocol": {"splits": 3, "k_fold": 5}}, "different ways of splitting"),
        ({"protocol": {"repeats": 3}}, "repeats needs k_fold"),
        ({"methods": {"raw": {"estimator": "pca"}}}, "raw is the baseline"),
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_study_file_saved_on_windows_reads_the_same(study, encoding):
    plain = load_study(study.file)
    study.file.write_bytes(study.file.read_text().replace("\n", "\r\n").encode(encoding))
    assert load_study(study.file) == plain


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
