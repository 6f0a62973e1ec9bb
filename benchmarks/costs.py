"""Fit the model behind each job's requests to measured runs, and check it on other shapes.

    python benchmarks/costs.py fit [NAME ...]   measure, and rewrite src/optifeat/runner/costs.csv
    python benchmarks/costs.py check            set the requests of a planned study against its use

Each measurement is one split in a fitting process of its own, on one thread. Times are CPU times.
"""

import itertools
import math
import os
import resource
import signal
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from optifeat.runner.environment import use_threads

use_threads(1)

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
from scipy.optimize import nnls  # noqa: E402
from sklearn.datasets import make_classification  # noqa: E402

from optifeat.data.table import Table, read_table, write_table  # noqa: E402
from optifeat.runner import costs  # noqa: E402
from optifeat.runner.batches import batch_jobs, fit_mem_mb, fit_runtime  # noqa: E402
from optifeat.runner.costs import LOADING, MEGABYTES, PROBE, SECONDS, Shape  # noqa: E402
from optifeat.runner.plan import plan_jobs, split_all  # noqa: E402
from optifeat.study.cell import OK  # noqa: E402
from optifeat.study.config.loading import check_study  # noqa: E402
from optifeat.study.config.presets import CLASSIFIERS, METHODS, RAW, REGRESSORS  # noqa: E402
from optifeat.study.evaluation.evaluate import evaluate  # noqa: E402
from optifeat.study.splits.split_file import read_splits  # noqa: E402
from optifeat.study.store.fingerprints import FileKeys  # noqa: E402
from optifeat.study.store.layout import Layout  # noqa: E402

# Rows, columns and classes.
FITTED = [(200, 5, 2), (250, 400, 3), (600, 30, 12), (1500, 8, 2), (1200, 120, 4)]
FITTED += [(900, 700, 8), (2500, 20, 26), (3000, 50, 2), (14000, 40, 3)]
# Only for what `compare` runs on a long table.
LONG = [(30_000, 50, 2), (90_000, 20, 3), (400_000, 50, 2)]
ON_LONG = ("raw", "pca", "lda", "spca", "isonlfs", "autotransform", "knn", "logistic", "linear")
ON_LONG += ("forest", "boosting")
CHECKED = [(400, 12, 3), (1000, 60, 6), (2000, 16, 10), (700, 300, 2), (5000, 25, 4)]
CHECKED += [(300, 45, 7), (1600, 90, 2), (3500, 14, 5), (800, 10, 9), (2600, 35, 3)]
LOADED = [(1000, 10), (20_000, 50), (5000, 1000), (30_000, 400)]
# The sample that a method takes from a longer table.
MOST_ROWS = {"mtr": 2000, "svm-selection": 2000, "autotransform": 3000, "minimum-risk": 50_000}
MOST_ROWS |= dict.fromkeys(("spca", "mmi", "isonlfs", "local-kernel"), 10_000)
MOST_ROWS["autoembedding"] = 3000
NUMBER = " (number)"
WITH_NARROW_ROW = ("nca", "hda", "mmi", "autotransform", "mtr", "svm-selection")
LONGEST_SECONDS, LONGEST_ON_LONG = 12, 40  # A longer fit is cut off, and not used.
# What Snakemake's processes and the supervisor add to a job on Slurm.
AROUND_SECONDS, AROUND_MB = 12, 450


def planned(folder, shapes, methods, protocol, is_number=False, **entry):
    """Write a table of each shape, and return the layout, the study and its jobs."""
    datasets = {
        str(shape): {"builtin": "xorrot", "params": {"seed": n}} | entry
        for n, shape in enumerate(shapes)
    }
    settings = {"datasets": datasets, "methods": methods, "protocol": protocol}
    study = check_study(settings, Path(folder), "costs")
    layout, keys = Layout(study.output), FileKeys(study)
    for seed, (n_rows, n_columns, n_classes) in enumerate(shapes):
        X, y = make_classification(
            n_rows,
            n_columns,
            n_informative=min(n_columns, 12),
            n_redundant=0,
            n_classes=n_classes,
            class_sep=1.5,
            random_state=seed,
        )
        labels = y + X[:, 0] if is_number else y.astype(str)
        table = Table(pd.DataFrame(X).add_prefix("x"), labels)
        write_table(table, layout.table(keys.tables[str(shapes[seed])]))
    return layout, study, plan_jobs(study, keys, split_all(study, keys, layout))


def first_split(layout, job, most_seconds):
    """Return the seconds and megabytes of loading, and what the job's first split adds to both."""

    def so_far():
        return np.array([time.process_time(), resource.getrusage(0).ru_maxrss / 1000])

    table, splits = (
        read_table(layout.table(job.table_key)),
        read_splits(layout.splits(job.splits_key)),
    )
    keys = [key for key in job.cells() if key.split == job.axes["split"][0]]
    keys = [key._replace(split=1) for key in keys]  # Split 0 also draws a picture.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    loaded = so_far()
    signal.setitimer(signal.ITIMER_PROF, most_seconds)
    cells = list(evaluate(job.experiment, job.classifiers, table, splits, keys, lambda: None))
    return loaded, so_far() - loaded, all(cell.status == OK for cell in cells)


def measured(layout, job, most_seconds=LONGEST_SECONDS):
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        outcome = pool.submit(first_split, layout, job, most_seconds)
        return None if outcome.exception() or not outcome.result()[2] else outcome.result()[:2]


def entries():
    """Return a study's methods, by the rows of costs.csv, that make one untuned fit each."""

    def untuned(name, preset):
        at = -1 if name == "svm-tuned" else 0  # The start of its grid is cheaper than the rest.
        params = {key: own[at] for key, own in preset.tune.items()}
        size = {costs.SIZES[name][0]: costs.SIZES[name][1]} if name in costs.SIZES else {}
        return {"estimator": name, "params": params | size}

    found = {RAW: {"classifiers": {"majority": {}}}}
    for name, preset in METHODS.items():
        if name != RAW and not (preset.extra or preset.requirements):
            entry = untuned(name, preset) | {"classifiers": {"majority": {}}}
            found[name] = entry | {"dimensions": ["5" if name == "svm-selection" else "full"]}
            if name in WITH_NARROW_ROW:
                found[f"{name} (narrow)"] = entry | {"dimensions": [2]}
    for name, preset in CLASSIFIERS.items():
        if not preset.extra:
            found[name] = {"estimator": "passthrough", "classifiers": {name: untuned(name, preset)}}
    for name, preset in REGRESSORS.items():
        if not preset.extra:
            entry = {"estimator": "passthrough", "regressors": {name: untuned(name, preset)}}
            found[f"{name}{NUMBER}"] = entry
    return found


def warm_up(folder):
    """Load every library and compiled function here, so that no fork is charged for them."""
    chosen = {name: entry for name, entry in entries().items() if not name.endswith(NUMBER)}
    layout, _, jobs = planned(Path(folder, "warm"), [(60, 6, 2)], chosen, {"splits": 2})
    for job in jobs.values():
        table, splits = (
            read_table(layout.table(job.table_key)),
            read_splits(layout.splits(job.splits_key)),
        )
        list(
            evaluate(job.experiment, job.classifiers, table, splits, job.cells()[:1], lambda: None)
        )
    from optifeat import MMI

    for width in (2, 6):
        MMI(width, batch_size=20).fit(table.features, table.labels)


def coefficients(name, shapes, used, most_rows):
    """Least squares on relative errors, with no negative coefficient."""
    terms, found = pd.DataFrame([shape.terms(name, most_rows) for shape in shapes]), {}
    for keys, values, least in zip(
        (SECONDS, MEGABYTES), np.transpose(used), (0.02, 30), strict=True
    ):
        scaled = terms[list(keys)].div(values + least, axis=0)
        sizes = scaled.max().replace(0, 1)
        found |= dict(nnls(scaled / sizes, values / (values + least))[0] / sizes)
    # A study gives each fit two copies of its rows, which on small tables fit in freed memory.
    found["mb_values"] = max(found["mb_values"], 16e-6)
    return {"measured": 1, "most_rows": most_rows} | found


def measure_all(folder, chosen):
    """Return what each entry's fit used, by shape, and the usual time of the probe meanwhile."""
    runs, too_slow, probes = defaultdict(dict), set(), []
    for size, is_number in itertools.product(FITTED + LONG, (False, True)):
        own = {
            name: entry
            for name, entry in chosen.items()
            if name.endswith(NUMBER) == is_number
            and (size in FITTED or (name.split()[0] in ON_LONG and name not in too_slow))
        }
        if not own:
            continue
        probes.append(costs.probe_seconds())
        place = Path(folder, f"{size} {is_number}")
        layout, _, jobs = planned(place, [size], own, {"splits": 2}, is_number)
        shape = Shape(0.8 * size[0], 0.2 * size[0], size[1], 2 if is_number else size[2])
        for name, job in {job.experiment.method: job for job in jobs.values()}.items():
            if name in own:
                found = measured(layout, job, LONGEST_ON_LONG if size in LONG else LONGEST_SECONDS)
                if found:
                    runs[name][shape] = found[1]
                    print(name, size, found[1].round(2), file=sys.stderr, flush=True)
                elif size in LONG:
                    too_slow.add(name)
    return runs, np.median(probes)


def fit(folder, *names):
    chosen = {n: one for n, one in entries().items() if not names or n.split()[0] in (RAW, *names)}
    runs, probe = measure_all(folder, chosen)
    raw = {shape[:3]: used for shape, used in runs[RAW].items()}
    rows = {}
    for name, own in runs.items():
        used = [np.maximum(one - raw[shape[:3]] * (name != RAW), 0) for shape, one in own.items()]
        rows[name] = coefficients(name, own, used, MOST_ROWS.get(name.split()[0], math.inf))
    shapes = [(*shape, 2) for shape in LOADED]
    layout, _, jobs = planned(
        Path(folder, "load"), shapes, {RAW: entries()[RAW]}, {"splits": 2}, max_rows=20
    )
    used = [sum(measured(layout, job, 600)) for job in jobs.values()]
    rows[LOADING] = coefficients(LOADING, [Shape(n, 0, d, 0) for n, d in LOADED], used, 0)

    rows[PROBE] = dict.fromkeys(rows[LOADING], 0) | {"measured": 1, "s": probe}

    if names:  # These join rows that may have been measured on another machine.
        rows = {name: row for name, row in rows.items() if name.split()[0] in names}
        slowness = probe / costs.coefficients()[PROBE]["s"]
        for row in rows.values():
            row |= {key: row[key] / slowness for key in SECONDS}
    file = costs.COEFFICIENTS
    guesses = pd.read_csv(file, comment="#", index_col=0).drop(index=list(rows), errors="ignore")
    table = pd.concat([guesses, pd.DataFrame(rows).T]).rename_axis("name")
    heading = file.read_text().splitlines()[0]
    file.write_text(f"{heading}\n{table.to_csv(float_format='%.3g')}")


def check(folder):
    """A job's use is its first split's, times its splits, plus loading and what Slurm adds."""
    names = ("pca", "lda", "spca", "mmi", "isonlfs", "autotransform", "nca", "hda", "mtr")
    methods = {name: {"dimensions": [2, "full"]} for name in names}
    methods |= {name: {"dimensions": [2, "auto", "full"]} for name in names[:3]}
    for name in ("forest", "svm-tuned", "boosting", "local-kernel"):
        methods[name] = {"estimator": "passthrough", "classifiers": {name: {}}}
    layout, study, jobs = planned(Path(folder, "check"), CHECKED, methods, {"splits": 30})
    seen, rows = {}, []
    for batch in batch_jobs(study, jobs).values():
        seconds, megabytes = AROUND_SECONDS, 0
        for job in map(jobs.get, batch):
            key = job.folder, *job.axes["dimension"]
            if key not in seen:
                seen[key] = measured(layout, job, 40)
            if seen[key] is None:
                break
            loaded, added = seen[key]
            seconds += loaded[0] + added[0] * len(job.axes["split"])
            megabytes = max(megabytes, AROUND_MB + loaded[1] + added[1])
        else:
            own = {name: jobs[name] for name in batch}
            asked = 60 * fit_runtime(own, 1) / seconds, fit_mem_mb(own, 1) / megabytes
            rows.append((job.experiment.method, job.experiment.dataset, *asked))
    table = pd.DataFrame(rows, columns=["method", "shape", "time", "memory"])
    print(table.groupby(["method", "shape"]).median().round(2).to_string(), file=sys.stderr)
    ratios, left_out = table[["time", "memory"]], list(seen.values()).count(None)
    print(f"{len(table)} jobs. Left out: {left_out} of {len(seen)}, with over 40 s a split.")
    print(pd.DataFrame({"within": (ratios >= 1).mean(), "median": ratios.median()}).round(2))
    return int((ratios >= 1).mean().min() < 0.95 or ratios.median().max() >= 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        warm_up(scratch)
        sys.exit({"fit": fit, "check": check}[sys.argv[1]](scratch, *sys.argv[2:]))
