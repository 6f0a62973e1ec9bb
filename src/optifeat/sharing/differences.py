"""What forbids merging runs: other data, other splits, or one name for different things."""

import itertools
import json
from collections.abc import Iterator

import numpy as np

from optifeat.errors import InputError
from optifeat.sharing.runs import FinishedRun
from optifeat.study.config.model import PREDICTORS, EstimatorConfig
from optifeat.study.estimators.spec import EstimatorSpec
from optifeat.study.metrics.base import REGRESSION
from optifeat.study.store.snapshot import Code
from optifeat.wording import listed

_MOST_NAMED = 12


def check_runs_agree(runs: list[FinishedRun]) -> None:
    for first, second in itertools.combinations(runs, 2):
        kinds = (_in_data, _in_settings, _in_code)
        found = list(dict.fromkeys(line for kind in kinds for line in kind(first, second)))
        if len(found) > _MOST_NAMED:
            found[_MOST_NAMED:] = [f"and {len(found) - _MOST_NAMED} more."]
        if found:
            advice = "Run them alike, or give what differs a name of its own."
            raise InputError("\n".join([f"Cannot merge {first} and {second}:", *found, advice]))


def _in_data(first: FinishedRun, second: FinishedRun) -> Iterator[str]:
    for name, a in first.record.datasets.items():
        if (b := second.record.datasets.get(name)) is None:
            continue
        if a.digest != b.digest:
            tables = [
                f"{one.origin.get('source', '')} in {run} (sha256 "
                f"{one.origin.get('sha256', '')[:12]}, {one.rows:,} rows, {one.columns:,} columns)"
                for one, run in ((a, first), (b, second))
            ]
            files = "file" if a.origin.get("sha256") != b.origin.get("sha256") else "way to read it"
            yield f"datasets.{name}: the data differ, by the {files}: {listed(tables)}."
            continue
        # More splits extend fewer. The halves are numbered from -1, and so lie at the end.
        shared = [*range(min(a.splits, b.splits))]
        shared += range(-1, -min(a.half_splits, b.half_splits) - 1, -1)
        differs = (first.splits(name).roles[shared] != second.splits(name).roles[shared]).any(1)
        if differs.any():
            yield (
                f"datasets.{name}: the splits differ, first in the rows of split "
                f"{shared[np.argmax(differs)]}. {first} has {a.splitting}, of {a.rows:,} rows; "
                f"{second} has {b.splitting}, of {b.rows:,} rows."
            )


def _in_settings(first: FinishedRun, second: FinishedRun) -> Iterator[str]:
    ours, theirs = _settings(first), _settings(second)
    for place in filter(theirs.__contains__, ours):
        # As text, since 1, 1.0 and true mean different things to an estimator.
        a, b = (json.dumps(one[place], sort_keys=True) for one in (ours, theirs))
        if a != b:
            yield f"{place} is {a} in {first}, and {b} in {second}."


def _settings(run: FinishedRun) -> dict[str, object]:
    """Return all that a cell's meaning depends on, by its place in the study file."""
    study = run.study
    found: dict[str, object] = {
        "metric": run.record.metric,
        "report.metric": study.report.metric or study.metric,
        "report.test: conservative_z": study.needs_halves,
    }
    for (dataset, method), (job, *_) in run.jobs.items():
        experiment, entry = job.experiment, study.methods[method]
        found |= {
            f"datasets.{dataset}: metric": run.record.metric_of(dataset),
            f"datasets.{dataset}: seed": experiment.seed,
            f"datasets.{dataset}: inner_folds": experiment.inner_folds,
            f"datasets.{dataset}: loss_matrix": experiment.loss_matrix,
            f"datasets.{dataset}: scaling": study.datasets[dataset].scaling or study.scaling,
            f"methods.{method}.scaling": entry.scaling,
            f"methods.{method}.dimension_param": experiment.dimension_param,
            f"methods.{method}.nested": experiment.nested,
            f"methods.{method}.sweep": list(entry.sweep),
        }
        # A shipped name may stand for another estimator where the target is a number.
        kind = " for numbers" * (run.record.target(dataset).task == REGRESSION)
        own = _estimator(experiment.spec, entry)
        found |= {f"methods.{method}.{key}{kind}": value for key, value in own.items()}
    by_place: dict[str, dict[str, object]] = {}
    for (dataset, method), (job, *_) in run.jobs.items():
        kind = PREDICTORS[run.record.target(dataset).task == REGRESSION]
        for name, predictor in run.study_of(dataset).classifiers_of(method).items():
            own = _estimator(job.classifiers[name], predictor)
            by_place.setdefault(f"{kind}.{name}", {})[method] = own
    for place, by_method in by_place.items():
        distinct = {json.dumps(one, sort_keys=True): one for one in by_method.values()}
        found[place] = [distinct[text] for text in sorted(distinct)]
        if len(distinct) > 1:  # One study may give a name other settings under some methods.
            found |= {f"methods.{method}.{place}": one for method, one in by_method.items()}
    return found


def _estimator(spec: EstimatorSpec, entry: EstimatorConfig) -> dict[str, object]:
    return spec.settings | entry.model_dump(include={"requirements", "max_rows"})


def _in_code(first: FinishedRun, second: FinishedRun) -> Iterator[str]:
    if modules := _changed(first.snapshot.own_code, second.snapshot.own_code):
        yield f"optifeat's own code differs, in {listed(modules)}. Install the same on both."
    theirs = set(_import_paths(second))
    for place, path in filter(theirs.__contains__, _import_paths(first)):
        if modules := _changed(first.snapshot.code[path], second.snapshot.code[path]):
            yield f"{place}: the code of {path} differs, in {listed(modules)}."


def _import_paths(run: FinishedRun) -> Iterator[tuple[str, str]]:
    for job, *_ in run.jobs.values():
        specs = {f"classifiers.{name}": spec for name, spec in job.classifiers.items()}
        # The sweep's values hold no objects, so the spec names all of the method's code.
        for place, spec in (
            {f"methods.{job.experiment.method}": job.experiment.spec} | specs
        ).items():
            yield from ((place, path) for path in spec.import_paths)


def _changed(first: Code, second: Code) -> list[str]:
    modules = sorted(first.keys() | second.keys())
    return [name for name in modules if not {*first.get(name, [])} & {*second.get(name, [])}]
