"""A numeric target under every way of splitting, and the interval around its predictions."""

import numpy as np
import pandas as pd
import pytest

from optifeat import fit_pipeline
from optifeat.report.answer import Answer
from optifeat.report.results import GUESSING
from tests.study.test_commands import invoke

SOURCE = {"path": "t.csv", "target": "price"}


def houses(n_rows, seed, n_streets=0):
    """The noise grows with the price. Each street has a price of its own, and a place."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=["size", "east", "north"])
    log_price = 0.5 * rows["size"] + random.normal(0, 0.1, n_rows)
    if n_streets:
        street = random.integers(n_streets, size=n_rows)
        rows[["east", "north"]] = random.normal(size=(n_streets, 2))[street]
        rows["street"] = [f"s{seed}-{one}" for one in street]
        log_price += random.normal(0, 0.4, n_streets)[street]
    return rows.assign(price=100 * np.exp(log_price))


def with_houses(study, rows, source=None, **settings):
    rows.to_csv(study.folder / "t.csv", index=False)
    defaults = {"methods": {}, "dimensions": ["full"]}
    return study.edit(datasets={"t": SOURCE | (source or {})}, **defaults | settings)


@pytest.mark.slow
@pytest.mark.parametrize("source", [{"groups": "street"}, {"order": "day"}, {"test_path": "u.csv"}])
def test_tuning_sweeps_and_curves_run_under_each_way_of_splitting(study, source):
    old, new = (houses(n, n, 60 * ("groups" in source)) for n in (240, 80))
    new.to_csv(study.folder / "u.csv", index=False)
    methods = {"sir": {"sweep": {"shrinkage": [0, 0.5]}}, "lda": {}}
    old = old.assign(day=np.arange(240) // 4) if "order" in source else old
    protocol = {"splits": 2, "train_sizes": [0.5]}
    with_houses(study, old, source, methods=methods, protocol=protocol, regressors={"linear": {}})
    scores = study.compute()
    assert set(scores.query("method == 'lda'")["status"]) == {"not_applicable"}
    fitted = scores.query("method != 'lda'")
    assert set(fitted["status"]) == {"ok"} and fitted["r2"].mean() > 0.3
    assert fitted["train_size"].nunique() == 2 and fitted["variant"].nunique(dropna=False) == 3


@pytest.mark.slow
def test_predict_writes_an_interval_that_covers_cheap_and_dear_houses(study, tmp_path):
    with_houses(study, houses(1000, 0))
    (new := houses(4000, 1)).drop(columns="price").to_csv(tmp_path / "new.csv", index=False)
    invoke("predict", study.file, tmp_path / "new.csv", "--method=raw", "--output", tmp_path / "p")
    written = pd.read_csv(tmp_path / "p")
    is_covered = new["price"].between(written["lower"], written["upper"])
    assert 0.88 <= is_covered.mean() <= 0.93
    assert is_covered.groupby(new["size"] > 0).mean().between(0.85, 0.95).all()


def test_the_interval_is_for_new_groups(study):
    """Held out at random, a house would find its neighbours' price, and the interval be narrow."""
    regressors = {"knn": {"params": {"n_neighbors": 2}}}
    new, covered = houses(3000, 1, n_streets=1500), {}
    for groups in "street", False:
        source = {"groups": groups, "drop": [] if groups else ["street"]}
        with_houses(study, houses(3000, 0, n_streets=150), source, regressors=regressors)
        model = fit_pipeline(study.file, "raw", classifier="knn")
        covered[groups] = new["price"].between(*model.predict(new, return_interval=True)[1:]).mean()
    assert covered[False] < 0.85 < covered["street"] < 0.95


@pytest.mark.slow
def test_a_users_metric_gives_the_same_verdict_in_any_unit(study):
    pvalues = []
    for unit in 1, 1e-5:
        rows = houses(400, 0).assign(price=lambda rows, unit=unit: unit * rows["price"])
        with_houses(study, rows, metric="neg_mean_squared_error").compute()
        ranking = (answer := Answer(study.layout.root)).ranked_list
        assert answer.beats_guess() and "0.000 " not in answer.text()
        pvalues.append(ranking.compare(ranking.first, GUESSING).pvalue)
    assert pvalues[0] == pytest.approx(pvalues[1])
