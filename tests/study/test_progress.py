"""What a run shows while it goes, and what a dry run expects."""

import io
from dataclasses import replace

import pytest

from optifeat.report.answer import datasets_needed_text
from optifeat.runner import costs, progress
from optifeat.runner.costs import pipeline_seconds
from optifeat.runner.launch import _Output
from optifeat.runner.progress import Progress, StoredCells, by_experiment, n_cells_to_fit
from optifeat.runner.status import dry_run_text
from optifeat.study.cell import OK, CellResult
from optifeat.study.config.loading import load_study
from optifeat.study.store.result_files import write_results
from tests.study.harness import LEADING


def text_of(study):
    watched = Progress(study.layout, study.prepare().plan)
    watched.look(60)
    return watched.text


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
def test_the_standing_has_the_means_of_the_ranked_dimension(study, metric):
    shown = "{:.1%}" if metric == "accuracy" else "{:.4g}"
    study.edit(
        dimensions=[1, "auto"], methods={"mine": LEADING, "lda": {}}, report={"metric": metric}
    )
    scores = study.compute().query("dimension != '1'")
    means = scores.groupby("method")[metric].mean().sort_values(ascending=metric == "log_loss")
    first, standing = text_of(study).splitlines()
    assert first.startswith("All 15 cells are done")
    places = [
        standing.index(f"{name.replace('raw', 'alone')} {shown.format(x).rstrip('%')}")
        for name, x in means.items()
    ]
    assert places == sorted(places) and standing.count("(3 splits)") == 3


def store(study, job, n_cells, seconds):
    cells = {job.stored_as(key): CellResult(OK, wall_seconds=seconds) for key in job.cells()}
    cells = dict(list(cells.items())[:n_cells])
    first = next(iter(cells))
    cells[first] = replace(cells[first], wall_seconds=500)  # It compiled.
    provenance = {"dataset": "iris", "method": job.experiment.method}
    write_results(study.layout.cells(job.folder), job.budget.limits_key, cells, provenance)


def test_the_time_left_follows_the_cells_that_are_stored(study, monkeypatch):
    monkeypatch.setattr(Progress, "_ranked_scores", lambda *_: {})
    study.edit(methods={"raw": {}}, protocol={"splits": 10}).compute(only_batches=0)
    plan = study.prepare().plan
    (jobs,), (job,) = by_experiment(plan.jobs).values(), plan.jobs.values()
    store(study, job, 1, 7)
    (seconds,) = StoredCells(study.layout, jobs).seconds_left().values()
    assert seconds == pytest.approx(0.9 * job.budget.seconds)
    store(study, job, 3, 7)
    assert text_of(study) == "3 of 10 cells are done, with about 49 s of fitting left."
    assert "49 s" in dry_run_text(load_study(study.file), False)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_messages_and_progress_are_shown(study, monkeypatch, capsys, is_terminal):
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    monkeypatch.setenv("FORCE_COLOR", "1")  # as in a notebook
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    study.edit(datasets={"[red]iris": {"builtin": "iris"}}).compute(only_batches=1)
    study.prepare().write(frozen := study.folder / "frozen.json")
    progress.show_progress(["optifeat: [bold]hello", "", "", ""], frozen, lambda: True)
    shown = capsys.readouterr().err
    assert ("\x1b" in shown) == is_terminal
    assert "[bold]hello" in shown and "of 9 cells are done" in shown and "on [red]iris" in shown


def test_a_message_written_amid_a_line_of_snakemakes_is_shown_once():
    output = _Output(log := io.StringIO())
    error = "optifeat: error: no such column"
    text = f"Select jobs to execute...{error}\n\n{error}\nDone.optifeat: Read it.\n"
    output.read(io.StringIO(text))
    assert list(output.messages()) == [error, "optifeat: Read it."]
    assert output.errors == ["no such column"] and log.getvalue() == text


def planned_seconds(study, **settings):
    study.edit(**settings).compute(only_batches=0)
    jobs = study.prepare().plan.jobs.values()
    return sum(job.budget.seconds for job in jobs)


@pytest.mark.parametrize(
    ("forest", "metric", "n_fits"),
    [
        ({"tune": {"max_depth": [2, 4, 8]}}, "accuracy", 1 + 3 * 3),
        ({"tune": {"max_depth": {"int": [1, 99]}}, "trials": 7}, "accuracy", 1 + 3 * 7),
        ({"tune": {"n_estimators": [500, 1500]}}, "accuracy", 2 * (1 + 3 * 2)),
        ({}, "balanced_accuracy", 1 + 3),
        ({"estimator": "sklearn.ensemble.RandomForestClassifier"}, "accuracy", 100 / 500),
    ],
)
def test_the_cost_counts_every_fit(study, forest, metric, n_fits):
    """On iris, a forest takes the same time on an inner fold as on all the training rows."""
    study.edit(methods={"raw": {}}, protocol={"splits": 30, "inner_folds": 3})
    one = planned_seconds(study, classifiers={"forest": {}})
    found = planned_seconds(study, classifiers={"forest": forest}, metric=metric)
    assert found / one == pytest.approx(n_fits, rel=0.15)


def test_the_cost_counts_the_refits_for_a_picture(study, monkeypatch):
    def cost(name, shape, is_narrow=False):
        return costs.Cost(100 if name == costs.UNKNOWN else 0, 0)

    monkeypatch.setattr(costs, "fit_cost", cost)
    planned = planned_seconds(study)
    study.fits()
    study.compute()
    assert planned == pytest.approx(100 * (len(study.fits()) + 3), abs=1)  # the inner folds


def test_a_dry_run_names_what_it_has_to_guess_until_that_is_timed(study):
    def text(splits):
        return dry_run_text(load_study(study.edit(protocol={"splits": splits}).file), False)

    study.edit(protocol={"splits": 2}).compute(only_batches=0)
    assert "The cost of mine is a guess" in text(2)
    for job in study.prepare().plan.jobs.values():
        store(study, job, job.n_cells, 1)
    assert "guess" not in text(20) and "54 of 60 cells" in text(20)


def test_a_set_that_is_not_fetched_is_taken_to_have_classes(study):
    study.edit(datasets={"far": {"openml": 61}}, methods={"lda": {}})
    assert "9 of 9 cells" in dry_run_text(load_study(study.file), False)


def test_the_cost_follows_a_pipelines_own_caps(study):
    long = {"long": {"builtin": "xorrot", "params": {"rows": 5000}}}
    study.edit(datasets=long, methods={"raw": {}}, protocol={"splits": 10})
    whole = planned_seconds(study, classifiers={"forest": {}})
    data = study.prepare().plan.record.datasets["long"]
    one_split = pipeline_seconds(load_study(study.file), "long", data)
    assert one_split == {("raw", "forest"): pytest.approx(whole / 10, rel=0.02)}
    assert planned_seconds(study, classifiers={"forest": {"max_rows": 400}}) < whole / 3
    stopped = planned_seconds(study, classifiers={"forest": {"max_splits": 2}})
    assert stopped == pytest.approx(whole / 5, rel=0.05)
    jobs = study.prepare().plan.jobs.values()
    assert sum(map(n_cells_to_fit, jobs)) == sum(len(job.cells_to_fit()) for job in jobs) == 2


def test_the_data_sets_that_claims_need_are_told_before_any_fit(study, capsys):
    study.edit(datasets={name: {"builtin": name} for name in ("iris", "wine")})
    needed = datasets_needed_text(load_study(study.file))
    assert needed and needed in dry_run_text(load_study(study.file), False)
    study.compute(only_batches=0)
    assert needed in capsys.readouterr().err and not study.fits()
