"""Each named peer's scores on one split equal those of a direct call of its library."""

import os
import subprocess

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from optifeat.errors import InputError
from optifeat.study.config.presets import LIBRARIES
from optifeat.study.store.record import read_record
from tests.peers import formulas


def extra(name):
    return pytest.importorskip(LIBRARIES[name], reason=f'needs pip install ".[{name}]"')


def after(split, transform):
    """The study gives logistic regression its input at unit scale."""
    train, new = transform(split.X), transform(split.new)
    scale = np.sqrt(train.var(axis=0).mean())
    return split.scores(LogisticRegression(), train / scale, new / scale)


@pytest.mark.slow
@pytest.mark.parametrize(("dimension", "width"), [(2, 2), ("full", 5)])
@pytest.mark.parametrize("name", ["pls", "select-k", "lfda"])
def test_linear_methods(split, name, dimension, width):
    cell, X, y = split.cell(name, dimensions=[dimension]), split.X, split.y
    if name == "lfda":
        transform = formulas.lfda(X, y, cell.tuned["shrinkage"])
    elif name == "pls":
        transform = PLSRegression(width).fit(X, np.eye(3)[y]).transform
    else:
        transform = SelectKBest(k=width).fit(X, y).transform
    assert cell.width == width
    assert after(split, lambda rows: transform(rows)[:, :width]) == cell.scores


def test_kernel_lda(split):
    cell = split.cell("kernel-lda")
    assert after(split, formulas.kernel_lda(split.X, split.y, **cell.tuned)) == cell.scores


def test_umap(split):
    umap = extra("umap")
    cell = split.cell("umap", methods={"umap": {"tune": {"n_neighbors": [15, 5]}}})  # 30 inner rows
    model = umap.UMAP(n_neighbors=cell.tuned["n_neighbors"], random_state=cell.seed, n_jobs=1)
    outputs = model.fit_transform(split.X, split.y), model.transform(split.new)
    assert (
        split.scores(LogisticRegression(), *(one.astype(float) for one in outputs)) == cell.scores
    )


LMNN_CALL = """
import sys, numpy as np, metric_learn
given = np.load(sys.argv[1])
model = metric_learn.LMNN(n_neighbors=int(sys.argv[2]), max_iter=200).fit(given["X"], given["y"])
np.savetxt(sys.stdout, model.components_)
"""


@pytest.mark.slow
def test_lmnn_in_the_environment_that_it_asks_for(split, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "false")  # Most of the time, for modules that go unused.
    monkeypatch.setenv("PIP_RETRIES", "1")
    methods = {"lmnn": {"params": {"max_iter": 200}}}
    try:
        cell = split.cell("lmnn", methods=methods)
    except InputError as error:
        if "from versions: none" not in str(error) or os.environ.get("CI"):
            raise
        pytest.skip("needs the package index")
    (python,) = split.study.layout.environments.glob("*/bin/python")
    np.savez(tmp_path / "rows.npz", X=split.X, y=split.y)
    call = [python, "-c", LMNN_CALL, tmp_path / "rows.npz", str(cell.tuned["n_neighbors"])]
    components = np.loadtxt(subprocess.check_output(call, text=True).splitlines())
    assert after(split, lambda rows: rows @ components.T) == cell.scores
    versions = read_record(split.study.layout.record).environments["lmnn"]
    assert versions["metric-learn"] == "0.7.0" and versions["scikit-learn"].startswith("1.7")

    # metric-learn itself refuses a class of one row.
    table = tmp_path / "made.csv"
    header, first, *rest = table.read_text().splitlines()
    table.write_text("\n".join([header, first[:-1] + "3", *rest]))
    scores = split.study.edit(dimensions=[2, 6]).compute().query("method == 'lmnn'")
    assert scores["status"].tolist() == ["ok", "not_applicable"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "make", "tuned"),
    [
        ("forest", lambda **given: RandomForestClassifier(500, **given), []),
        ("boosting", HistGradientBoostingClassifier, ["learning_rate", "min_samples_leaf"]),
        ("svm-tuned", SVC, ["C", "gamma"]),
        ("majority", DummyClassifier, []),
    ],
)
def test_scikit_learns_classifiers(split, name, make, tuned):
    cell = split.cell(classifier=name)
    assert list(cell.tuned) == tuned
    assert split.scores(make(random_state=cell.seed, **cell.tuned)) == cell.scores


def test_catboost_which_leaves_no_trace(split, tmp_path_factory, monkeypatch, capfd):
    catboost = extra("catboost")
    monkeypatch.chdir(here := tmp_path_factory.mktemp("here"))
    cell = split.cell(classifier="catboost")
    assert not list(here.iterdir()) and "learn:" not in capfd.readouterr().out
    model = catboost.CatBoostClassifier(random_seed=cell.seed, thread_count=1)
    assert split.scores(model) == cell.scores


def test_xrfm(split):
    xrfm = extra("xrfm")
    cell, X, y = split.cell(classifier="xrfm"), split.X, split.y
    model = {"kernel": "l2", "bandwidth": cell.tuned["bandwidth"], "diag": cell.tuned["diag"]}

    def machine(**fitting):
        params = {"model": model, "fit": {"reg": cell.tuned["reg"], **fitting}}
        return xrfm.xRFM(
            params, device="cpu", tuning_metric="accuracy", classification_mode="prevalence"
        )

    kept, held = next(StratifiedKFold(shuffle=True, random_state=cell.seed).split(X, y))
    trial = machine(iters=5).fit(X[kept], y[kept], X[held], y[held])
    iters = trial.trees[0]["model"].best_iter
    final = machine(iters=iters, early_stop_rfm=False, return_best_params=False).fit(X, y, X, y)
    assert split.scores_of(final, split.new) == cell.scores


def test_realmlp(split):
    pytabkit = extra("realmlp")
    cell, X, y = split.cell(classifier="realmlp"), split.X, split.y
    _, held = next(StratifiedKFold(shuffle=True, random_state=cell.seed).split(X, y))
    model = pytabkit.RealMLP_TD_Classifier(n_refit=1, n_threads=1, random_state=cell.seed)
    assert split.scores_of(model.fit(X, y, val_idxs=held), split.new) == cell.scores
