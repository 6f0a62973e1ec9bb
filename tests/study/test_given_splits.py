"""Sources with splits of their own, and a study that goes on when one set cannot be had."""

import io
import tarfile

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_score

from optifeat.data.fetch import fetch_table
from optifeat.data.sources import network
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError
from optifeat.runner.status import dry_run_text
from optifeat.study.config.loading import load_study
from optifeat.study.splits.split_file import TEST, TRAIN, read_splits
from optifeat.study.store.record import read_record
from tests.data.conftest import cache, no_child  # noqa: F401
from tests.data.loopback import DEACTIVATED_ID, Loopback, answer, bad_gateway
from tests.report.answers import ranking_text

LDA = {"lda": {"estimator": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"}}
FOLDS = [np.random.default_rng(seed).permutation(150) % 3 for seed in (0, 1)]


@pytest.fixture
def server(real_data, monkeypatch, no_child):  # noqa: F811
    monkeypatch.setattr(network, "PAUSES_SECONDS", (0,))
    with Loopback(real_data) as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running


def run(study, **datasets):
    return study.edit(datasets=datasets, methods={"raw": {}}, classifiers=LDA).compute()


def roles_in(study):
    return read_splits(max(study.layout.work.rglob("*.npz"), key=lambda f: f.stat().st_mtime)).roles


def test_a_task_is_scored_on_its_own_splits(study, server):
    scores = run(study, t={"openml_task": server.offer_task(61, "class", FOLDS)})
    X, y = load_iris(return_X_y=True)
    expected = [
        cross_val_score(LinearDiscriminantAnalysis(), X, y, cv=PredefinedSplit(f)) for f in FOLDS
    ]
    assert scores["accuracy"].tolist() == pytest.approx(np.concatenate(expected))


def test_max_rows_leaves_a_tasks_test_rows_and_a_protocol_replaces_them(study, server):
    entry = {"openml_task": server.offer_task(61, "class", FOLDS[:1])}
    run(study, t=entry | {"max_rows": 30})
    assert ((roles_in(study) == TEST) == (FOLDS[0] == np.arange(3)[:, None])).all()
    assert (roles_in(study) == TRAIN).sum(axis=1).tolist() == [30] * 3
    run(study, t=entry | {"max_rows": 30, "protocol": {"splits": 3}})
    assert (roles_in(study) == TEST).sum(axis=1).tolist() == [6] * 3


def test_one_set_that_cannot_be_had_stops_no_other_and_alone_is_tried_again(study, server):
    server.suites[99] = [61, 40, DEACTIVATED_ID]
    for data_id, target, n_rows in (
        (61, "class", 150),
        (40, "Class", 208),
        (DEACTIVATED_ID, "c", 4),
    ):
        server.offer_task(data_id, target, [np.arange(n_rows) % 2])
    server.fail("/data/v1/download/40/", *[bad_gateway] * 2)
    assert {*run(study, s={"openml_suite": 99, "tasks": True})["dataset"]} == {"s-1061"}
    said = ranking_text(study.layout.root)
    assert "s-1040 is left out" in said and "HTTP 502" in said and "deactivated" in said

    server.requests.clear()
    study.prepare()
    assert len(list(study.layout.work.glob("data/*"))) == 1 and not study.layout.latest_plan()
    assert {*study.compute()["dataset"]} == {"s-1061", "s-1040"}
    assert not [path for path in server.requests if "61" in path]
    (warning,) = read_record(study.layout.record).warnings
    assert "deactivated" in warning


def test_a_study_with_no_set_left_says_why(study, server):
    server.fail("/api", *[bad_gateway] * 2)
    with pytest.raises(InputError, match=r"datasets.t: .*HTTP 502"):
        run(study, t={"openml": 61})
    assert "Not fetched yet" in dry_run_text(load_study(study.file), retry_failed=False)


@pytest.mark.parametrize("name", ["wine", "statlog-vehicle", "statlog-landsat"])
def test_a_uci121_set_gives_the_published_score_of_lda(study, real_data, name):
    scores = run(study.edit(mirrors=[str(real_data)]), t={"uci121": name})
    published = pd.read_csv(real_data / "uci121/published.csv", index_col=0)["lda_R"]
    assert len(scores) == (1 if name == "statlog-landsat" else 4)
    assert 100 * scores["accuracy"].mean() == pytest.approx(published[name], abs=0.3)


def test_uci121_is_downloaded_once_and_a_wrong_archive_is_named(server):
    empty = io.BytesIO()
    tarfile.open(fileobj=empty, mode="w:gz").close()
    server.fail("/files", answer(200, empty.getvalue()))
    with pytest.raises(InputError, match="no sound copy of iris"):
        fetch_table(DataSpec(uci121="iris"), [], print)
    sizes = [len(fetch_table(DataSpec(uci121=name), [], print).labels) for name in ("iris", "wine")]
    assert (sizes, len(server.requests)) == ([150, 178], 2)
    with pytest.raises(ValueError, match="Did you mean 'wine'"):
        DataSpec(uci121="wien")


@pytest.mark.parametrize(
    ("name", "is_warned"), [("image-segmentation", True), ("statlog-landsat", False)]
)
def test_a_test_file_on_another_scale_is_warned_of(real_data, name, is_warned):
    caveats = fetch_table(DataSpec(uci121=name), [real_data], print).caveats
    assert any("spread otherwise" in caveat for caveat in caveats) == is_warned
