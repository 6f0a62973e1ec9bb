"""What stands beside the answer, from a table to the text."""

import numpy as np
import pandas as pd
import pytest

from optifeat.report.answer import Answer
from optifeat.report.folder import build_report
from optifeat.report.results import GUESSING
from tests.report.answers import findings


def answer(study, table, entry=(), **settings):
    table.to_csv(study.folder / "t.csv", index=False)
    datasets = {"t": {"path": "t.csv", "target": "y", **dict(entry)}}
    study.edit(datasets=datasets, methods={"lda": {}}, dimensions=["full"], **settings).compute()
    return findings(study.layout.root)


def noise(y):
    columns = np.random.default_rng(0).normal(size=(len(y), 3))
    return pd.DataFrame(columns).add_prefix("x").assign(y=y)


def guess(study):
    (estimate,) = Answer(study.layout.root).results.estimates[GUESSING].values()
    return estimate.subject, pytest.approx(estimate.mean, abs=1e-9)


def test_a_high_accuracy_that_guessing_reaches_wins_nothing(study):
    assert "nothing_beats_guess" in answer(study, noise(["ok"] * 495 + ["bad"] * 5))
    assert guess(study) == ("ok", 0.99)


@pytest.mark.slow
@pytest.mark.parametrize("protocol", [{"splits": 10}, {"first_rows": 100}])
def test_noise_is_not_clearly_better_than_guessing_but_a_signal_is(study, protocol):
    table = noise([0, 1] * 100)
    assert "nothing_beats_guess" in answer(study, table, protocol=protocol)
    assert "use" in answer(study, table.assign(x0=table["x0"] + 2 * table["y"]))


def test_under_a_loss_matrix_the_cheapest_guess_is_the_one_to_beat(study):
    costs = {"loss_matrix": {"well": {"ill": 50}}}
    found = answer(study, noise(["well"] * 160 + ["ill"] * 40), costs, metric="loss")
    assert "nothing_beats_guess" in found and guess(study) == ("ill", 0.8)


def test_in_macro_f1_a_random_guess_is_the_one_to_beat(study):
    found = answer(study, noise([0, 1, 2] * 100), metric="f1_macro", protocol={"splits": 10})
    assert "nothing_beats_guess" in found and guess(study) == ("", 1 / 3)


def test_where_the_shares_shift_the_other_class_is_the_guess_to_beat(study):
    y = ["a", "a", "a", "b"] * 75 + ["a", "b", "b", "b", "b"] * 20
    assert "nothing_beats_guess" in answer(study, noise(y), protocol={"first_rows": 300})
    assert guess(study) == ("b", 0.8)


@pytest.mark.slow
def test_what_was_done_about_the_data_stands_beside_the_verdict(study):
    table = noise(np.arange(400) // 40 % 2)
    table[["x0", "x1", "x2"]] = table[["x0", "x1", "x2"]].cumsum()
    found = answer(study, table)
    assert "nothing_beats_guess" in found and "action" in found
    build_report(study.layout.root)
    page = study.layout.page.read_text()
    assert page.index("Kept together") < page.index("<table")


def test_a_run_says_what_made_it_fit_again(study, capsys):
    study.compute()
    assert "again" not in capsys.readouterr().err
    study.edit(protocol={"splits": 3, "seed": 1}).compute()
    assert "Fitting raw and mine again on iris: the protocol changed." in capsys.readouterr().err
