"""Tables and labels as users have them, in every estimator, metric and plot."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags

import optifeat
from optifeat import criteria, families, metrics
from optifeat.errors import InputError
from optifeat.peers.kernel_lda import KernelLDA
from optifeat.peers.lfda import LFDA
from optifeat.peers.nca import NCA
from optifeat.peers.pls import PLS
from optifeat.plots import plot_embedding

Y = np.arange(40) % 2
X = np.random.default_rng(0).poisson(1.0, (40, 4)) + 3 * np.eye(4, dtype=int)[Y]
KINDS = [getattr(optifeat, name) for name in optifeat.__all__ if name[0].isupper()]
KINDS = [kind for kind in KINDS if kind.__module__.startswith("optifeat.estimators")]
ESTIMATORS = [
    kind(families.Linear(1), criteria.LinearRisk()) if kind is optifeat.LearnedTransform else kind()
    for kind in [*KINDS, NCA, PLS, LFDA, KernelLDA]
]


def each(condition):
    return pytest.mark.parametrize("estimator", list(filter(condition, ESTIMATORS)), ids=repr)


def scattered(dense):
    """Return a read-only CSR matrix that stores each entry in two parts, in falling order."""
    columns = np.tile(np.arange(dense.shape[1])[::-1], (len(dense), 2)).ravel()
    parts = np.hstack([dense[:, ::-1] - 1, np.ones_like(dense)]).ravel()
    rows = sparse.csr_matrix((parts, columns, np.arange(len(dense) + 1) * 2 * dense.shape[1]))
    for array in (rows.data, rows.indices, rows.indptr):
        array.flags.writeable = False
    return rows


@each(lambda estimator: get_tags(estimator).input_tags.sparse)
@pytest.mark.parametrize("dtype", [int, float])
def test_repeated_unsorted_and_read_only_entries_give_the_result_of_tidy_ones(estimator, dtype):
    rows = scattered(X.astype(dtype))
    found = clone(estimator).fit(rows, Y).transform(rows)
    expected = clone(estimator).fit(sparse.csr_array(X), Y).transform(X)
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert rows.nnz == 2 * X.size


WITH_GAPS = {
    "None": [None, None, *"ab" * 19],
    "NaN among text": [np.nan, np.nan, *"ab" * 19],
    "NaN": np.r_[np.nan, np.nan, Y[2:]],
    "NA in text": pd.Series([None, None, *"ab" * 19], dtype="string"),
    "NA in booleans": pd.Series([None, None, *Y[2:]], dtype="boolean"),
    "categories": pd.Series([None, None, *"ab" * 19], dtype="category"),
}


@pytest.mark.parametrize("kind", WITH_GAPS)
def test_missing_labels_are_counted(kind):
    takers = [one.fit for one in map(clone, ESTIMATORS) if get_tags(one).target_tags.required]
    takers += [
        metrics.mutual_information,
        metrics.bayes_loss,
        metrics.loss_sensitivity,
        metrics.information_split,
        metrics.transformation_risk,
        lambda X, y: metrics.bayes_error_bounds(0, y),
        lambda X, y: metrics.algorithm_risk(X, y, optifeat.MTR()),
        lambda X, y: plot_embedding(optifeat.LDA().fit(X, Y), X, y),
    ]
    for take in takers:
        with pytest.raises(InputError, match=r"missing .* in 2 of the 40 rows"):
            take(X, WITH_GAPS[kind])


def test_labels_of_two_types_are_refused():
    with pytest.raises(InputError, match="mixes text with other values, such as 1"):
        optifeat.LDA().fit(X, ["a", 1] * 20)


@each(lambda one: hasattr(one, "predict") and get_tags(one).estimator_type != "regressor")
def test_predictions_are_of_the_labels_own_type(estimator):
    labellings = {
        "b": [Y > 0, pd.Series(Y, dtype="boolean"), pd.Series(Y > 0, dtype=object)],
        "i": [pd.Series(Y, dtype="Int64"), pd.Series(Y, dtype="category")],
        "f": [2.0 * Y],
    }
    for kind, labelling in labellings.items():
        for y in labelling:
            predicted = clone(estimator).fit(X, y).predict(X)
            assert predicted.dtype.kind == kind and np.mean(predicted == np.asarray(y)) > 0.8


@each(lambda estimator: True)
@pytest.mark.parametrize("kind", ["pandas", "numbered", "polars"])
def test_a_frame_in_another_order_is_matched_by_name_or_refused(estimator, kind):
    frame = pd.DataFrame(X, columns=range(4) if kind == "numbered" else list("abcd"))
    if kind == "polars":
        frame = pytest.importorskip("polars").from_pandas(frame)
    model = clone(estimator).fit(frame, Y)
    apply = model.transform if hasattr(model, "transform") else model.predict
    expected = apply(frame)
    try:
        np.testing.assert_array_equal(apply(frame[list(frame.columns)[::-1]]), expected)
    except ValueError as error:
        assert "order" in str(error)


def test_outputs_in_another_order_are_not_inverted():
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = optifeat.ISONLFS().set_output(transform="pandas")
    with pytest.raises(InputError, match="another order"):
        model.inverse_transform(model.fit_transform(frame, Y)[list("dcba")])


@pytest.mark.slow
def test_it_works_with_no_folder_to_write_in_and_says_when_it_compiles(tmp_path):
    """Files stand where the folders would be, since permissions do not hold root back."""
    package = tmp_path / "optifeat"
    skipped = shutil.ignore_patterns("__pycache__", "workflow")
    shutil.copytree(Path(optifeat.__file__).parent, package, ignore=skipped)
    for blocked in [tmp_path / "home", *(one / "__pycache__" for one in package.glob("**/"))]:
        blocked.touch()
    script = (
        "import optifeat, numpy as np; from optifeat.numerics.pairs import _sum;"
        "[getattr(optifeat, name) for name in optifeat.__all__ if name[0].isupper()];"
        "print(_sum(np.ones(3, np.float32)))"
    )

    def run(**variables):
        variables |= {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path)}
        call = [sys.executable, "-c", script]
        done = subprocess.run(call, env=variables, capture_output=True, text=True)
        assert done.stdout == "3.0\n", done.stderr
        return done.stderr.count("optifeat is compiling")

    cache = {"NUMBA_CACHE_DIR": os.fspath(tmp_path / "cache")}
    assert [run(), run(**cache), run(**cache)] == [1, 1, 0]
