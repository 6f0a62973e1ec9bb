"""What all of Petridis's estimators promise: scikit-learn's interface, and sane answers."""

import importlib
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from optifeat import HDA, ISONLFS, LDA, MMI, SPCA, LearnedTransform, NegentropyReduction
from optifeat.criteria import GaussianInformation, LossSensitivity, ParzenInformation, ParzenLoss
from optifeat.errors import InputError
from optifeat.families import Grid, InvertibleLinear, Linear, Scaling, Selection

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)

SPCA_AS_PUBLISHED = SPCA(
    2,
    loss_matrix="zero-one",
    window=1,
    limit_focus=False,
    leave_out=False,
    whiten=False,
    scale_outputs=False,
)
REDUCERS = [
    LDA(2),
    HDA(2),
    SPCA(2),
    SPCA(2, n_rounds=3),
    SPCA(2, gradients="svm"),
    SPCA(2, gradients="network", random_state=0),
    SPCA(2, gradients="ridge", n_rounds=3),
    SPCA_AS_PUBLISHED,
    LDA(2, shrinkage=0, scale_outputs=False),
    MMI(2),
    NegentropyReduction(2, random_state=0),
    LearnedTransform(Linear(2), GaussianInformation(), max_iter=20),
    LearnedTransform(Linear(2), LossSensitivity(), max_iter=20),
    LearnedTransform(Selection(2), ParzenLoss()),
]
STRETCHERS = [
    ISONLFS(),
    ISONLFS(solver="local"),
    ISONLFS(solver="local", penalty=0, equalize=False),
    ISONLFS(criterion="mil"),
    LearnedTransform(Scaling(), ParzenLoss()),
    LearnedTransform(InvertibleLinear(), ParzenInformation()),
]


def copies_are_held_out_together(estimator):
    if isinstance(estimator, LDA):
        return {}
    reason = "A weight stands for copies in one group, as test_weights.py checks."
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@pytest.mark.slow
@parametrize_with_checks(
    [
        LDA(),
        HDA(),
        SPCA(),
        SPCA("lossless", gradients="ridge"),
        MMI(),
        ISONLFS(),
        ISONLFS(solver="local", criterion="mil"),
        NegentropyReduction(),
        LearnedTransform(Linear(), ParzenInformation()),
        LearnedTransform(Grid(), LossSensitivity(), max_iter=5),
    ],
    expected_failed_checks=copies_are_held_out_together,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def awkward_tables():
    random = np.random.default_rng(0)
    y = np.arange(45) % 3
    X = random.normal(size=(45, 4)) + 1.5 * np.eye(4)[y]
    lone = np.where(np.arange(45) == 7, 3, y)
    return {
        "constant column": (np.c_[X, np.full(45, 0.1)], y),
        "duplicated columns": (np.c_[X, X], y),
        "one-hot block": (np.c_[X, np.eye(4)[random.integers(4, size=45)]], y),
        "the label as a column": (np.c_[X, y], y),
        "wide": (random.normal(size=(12, 30)), y[:12]),
        "class of one row": (X, lone),
        "only classes of one row": (X[:3], y[:3]),
        "class with no spread": (np.where(y[:, None] == 0, X[0], X), y),
        "no class has spread": (X[y], y),
        "repeated rows": (np.repeat(X[:9], 5, axis=0), np.repeat(y[:9], 5)),
        "same rows in every class": (np.repeat(X[:15], 3, axis=0), y),
        "classes far apart": (X + 1e6 * np.eye(4)[y], y),
        "outlier": (np.r_[X[1:], 1e12 * X[:1]], y),
        "huge": (X * 1e200, y),
        "integers": ((3 * X).astype(int), y),
        "float32": (X.astype(np.float32), y),
    }


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("case", awkward_tables())
@pytest.mark.parametrize("estimator", [*REDUCERS, *STRETCHERS, SPCA("lossless")], ids=repr)
def test_awkward_tables_give_finite_output_of_the_right_width(estimator, case):
    X, y = awkward_tables()[case]
    model = clone(estimator)
    try:
        Z = model.fit_transform(X, y)
    except InputError as error:
        assert case == "outlier" and "n_components=2" in str(error)  # It dwarfs all else: rank 1.
        return
    width = X.shape[1] if estimator in STRETCHERS else getattr(model, "n_components_", 2)
    assert Z.shape == (len(X), width)
    assert np.isfinite(Z).all() and np.ptp(Z) > 0


@pytest.mark.parametrize("estimator", [*REDUCERS[:5], MMI(2), *STRETCHERS], ids=repr)
def test_units_offsets_and_label_names_change_nothing(estimator):
    X, y = load_wine(return_X_y=True)
    X = X[:, :6]
    if isinstance(estimator, ISONLFS):  # On a flat cost, rounding decides which step is the last.
        estimator = clone(estimator).set_params(tol=1e-7, max_iter=1000)
    changed = X * [1e-9, 1, 1e9, 1, 1, 1] + [0, 0, 0, 1e9, 0, 0]
    plain = pdist(clone(estimator).fit_transform(X, y))
    other = pdist(clone(estimator).fit_transform(changed, np.array(["z", "b", "m"])[y]))
    assert np.linalg.norm(other - plain) < 0.02 * np.linalg.norm(plain)


@pytest.mark.parametrize("estimator", [*REDUCERS, *STRETCHERS], ids=repr)
def test_a_constant_table_is_refused(estimator):
    with pytest.raises(InputError, match="constant"):
        clone(estimator).fit(np.tile([1.0, 0.1, 7e9], (12, 1)), np.arange(12) % 3)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (LDA(3), "n_components=3 .* 3 classes"),
        *[(make(14), "n_components=14") for make in (HDA, SPCA, MMI, NegentropyReduction)],
        (LearnedTransform(Linear(14), ParzenLoss()), "n_components=14"),
        (SPCA(0), "n_components"),
        (MMI(1.5), "n_components"),
        (SPCA("losless"), "Did you mean 'lossless'"),
        (SPCA(gradients="svn"), "Did you mean 'svm'"),
        (SPCA(n_rounds=0), "n_rounds"),
        *[(SPCA(window=window), "window") for window in (0, "wide", None, [1, 2])],
        (SPCA(loss_matrix="zero_one"), "Did you mean 'zero-one'"),
        *[(SPCA(**{flag: "no"}), flag) for flag in ("limit_focus", "leave_out", "scale_outputs")],
        *[(make(standardize="no"), "standardize") for make in (LDA, SPCA, ISONLFS)],
        (LDA(scale_outputs=None), "scale_outputs"),
        (ISONLFS(equalize=0.5), "equalize"),
        (SPCA(whiten="yes"), "whiten"),
        (SPCA(1, scale_down=0), "scale_down"),
        (SPCA(loss_matrix=[[0, 1], [1, 0]]), "3 x 3"),
        (ISONLFS(loss_matrix=np.zeros((3, 3))), "cheapest"),
        (ISONLFS(solver="locale"), "Did you mean 'local'"),
        (ISONLFS(n_bins=0), "n_bins"),
        (ISONLFS(penalty=-1), "penalty"),
        (LDA(shrinkage=2), "shrinkage"),
        (HDA(pooling="none"), "pooling"),
        (MMI(max_iter=0), "max_iter"),
    ],
    ids=repr,
)
def test_a_bad_setting_is_named(estimator, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(*load_wine(return_X_y=True))


@pytest.mark.parametrize("estimator", [HDA(3), MMI(2), ISONLFS(), NegentropyReduction(2)], ids=repr)
def test_stopping_early_warns(estimator):
    with pytest.warns(ConvergenceWarning, match="max_iter=1 "):
        estimator.set_params(max_iter=1).fit(*load_wine(return_X_y=True))
    assert estimator.n_iter_ == 1


@pytest.mark.parametrize("estimator", [LDA(2), HDA(2), SPCA(2), MMI(2), ISONLFS()], ids=repr)
def test_pandas_in_and_out(estimator):
    X, y = load_wine(return_X_y=True, as_frame=True)
    X.index += 100
    Z = estimator.set_output(transform="pandas").fit_transform(X, y.astype(str).astype("category"))
    name = type(estimator).__name__.lower()
    assert list(Z.columns) == (list(X.columns) if name == "isonlfs" else [f"{name}0", f"{name}1"])
    pd.testing.assert_index_equal(Z.index, X.index)
    with pytest.raises(ValueError, match="feature names"):
        estimator.transform(X[X.columns[::-1]])


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(30, 4000), (4000, 3)])
@pytest.mark.parametrize("estimator", [LDA(1), HDA(1), SPCA(1), MMI(1), ISONLFS()], ids=repr)
def test_no_square_array_of_the_long_side_is_formed(estimator, shape):
    X, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % 2
    model = clone(estimator).fit(X[:10, :3], y[:10])  # loads the compiled code
    if "max_iter" in model.get_params():
        model.set_params(max_iter=2)
    tracemalloc.start()
    try:
        model.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4000**2 * np.float32().nbytes / 2


@pytest.mark.slow
def test_imports_stay_light():
    script = (
        "import sys, optifeat; assert 'sklearn' not in sys.modules;"
        "optifeat.LDA().fit([[0], [1], [3], [4]], [0, 0, 1, 1]); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", ["", ".families", ".criteria", ".metrics"])
def test_every_export_loads(name):
    package = importlib.import_module(f"optifeat{name}")
    for export in package.__all__:
        assert getattr(package, export).__name__.endswith(export)
    assert not hasattr(package, "missing")
