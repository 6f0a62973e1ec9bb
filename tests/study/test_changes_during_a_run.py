"""A file or a method that changes during a run must not be stored under its earlier digest."""

import pytest
from sklearn.datasets import load_iris

from optifeat.errors import InputError
from optifeat.runner import steps


@pytest.fixture
def file(study):
    path = study.folder / "iris.csv"
    load_iris(as_frame=True).frame.to_csv(path, index=False)
    study.edit(datasets={"iris": {"path": "iris.csv", "target": "target"}})
    return path


def before_step(monkeypatch, step, action):
    real = getattr(steps, step)

    def delayed(*arguments, **named):
        monkeypatch.setattr(steps, step, real)
        action()
        real(*arguments, **named)

    monkeypatch.setattr(steps, step, delayed)


def shorten(file):
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:121]))


def test_a_file_replaced_before_its_fetch_is_not_stored(study, file, monkeypatch):
    original = file.read_text()
    before_step(monkeypatch, "fetch", lambda: shorten(file))
    with pytest.raises(InputError, match=r"iris\.csv has changed since the run began"):
        study.compute()
    assert not list(study.layout.work.glob("data/*"))
    file.write_text(original)
    study.compute()
    assert '"rows": 150' in study.layout.record.read_text()


def test_a_file_replaced_after_its_fetch_waits_for_the_next_run(study, file, monkeypatch):
    before_step(monkeypatch, "plan", lambda: shorten(file))
    for rows in (150, 120):
        study.compute()
        assert f'"rows": {rows}' in study.layout.record.read_text()


def test_code_edited_before_the_plan_is_not_planned(study, monkeypatch):
    def edit():
        with (study.folder / "planted.py").open("a") as module:
            module.write("EDITED = True\n")
        study.forget_code()

    before_step(monkeypatch, "plan", edit)
    with pytest.raises(InputError, match="Code has changed"):
        study.compute()
