"""AutoTransform takes a frame as it is, and the plots follow it."""

import pickle

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from optifeat import ISONLFS, AutoTransform, TablePreprocessor
from optifeat.errors import InputError
from optifeat.estimators.knn_regressor import KNNRegressor
from optifeat.peers.pls import PLS
from optifeat.plots import plot_components, plot_embedding, plot_stretches

matplotlib.use("Agg")
KINDS = pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas], ids=["pandas", "polars"])


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def shop(n_rows=300):
    """The town and the age set the price."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "town": random.choice(["Oslo", "Rome", "Lima"], n_rows),
            "noise": random.normal(size=n_rows),
            "plan": pd.Categorical(random.choice(["a", "b"], n_rows)),
            "age": random.normal(40, 10, n_rows),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(0, 300, n_rows), "D"),
            "member": random.random(n_rows) < 0.5,
        }
    )
    price = frame["age"] / 10 + 3 * (frame["town"] == "Rome") + random.normal(0, 0.1, n_rows)
    for step, name in ((17, "noise"), (23, "plan"), (29, "joined")):
        frame.loc[::step, name] = None
    return frame, price.to_numpy()


@KINDS
@pytest.mark.parametrize("linear", [False, True])
def test_a_frame_gives_what_its_preprocessed_numbers_give(kind, linear):
    frame, price = shop()
    old, new, y = kind(frame[:200]), kind(frame[200:]), price[:200]
    model = AutoTransform(linear=linear)
    steps = make_pipeline(TablePreprocessor("none"), AutoTransform(linear=linear))
    np.testing.assert_array_equal(model.fit_transform(old, y), steps.fit_transform(frame[:200], y))
    restored = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(restored.transform(new), steps.transform(frame[200:]))


@KINDS
def test_importances_come_by_the_frames_columns(kind):
    frame, price = shop()
    model = AutoTransform().fit(kind(frame), price)
    shares = pd.Series(model.feature_importances_, model.feature_names_in_)
    assert list(shares.index) == list(frame) and model.n_features_in_ == 6
    assert shares.sum() == pytest.approx(1) and shares[["town", "age"]].min() > 0.2
    assert shares[["town", "age"]].sum() > 0.95


def test_a_frame_is_cross_validated_and_may_come_back_as_one():
    frame, price = shop()
    with config_context(transform_output="pandas"):
        assert AutoTransform(2).fit_transform(frame[5:], price[5:]).index[0] == 5
        model = make_pipeline(AutoTransform(), KNNRegressor())
        assert cross_val_score(model, frame, price, cv=3, error_score="raise").min() > 0.95


def test_new_frames_are_matched_by_name_and_new_categories_are_named():
    frame, price = shop()
    model = AutoTransform().fit(frame, price > 5)
    np.testing.assert_array_equal(model.transform(frame.iloc[:, ::-1]), model.transform(frame))
    with pytest.raises(InputError, match="town"):
        model.transform(frame.drop(columns="town"))
    with pytest.warns(UserWarning, match="Bern"):
        assert np.isfinite(model.transform(frame.assign(town="Bern"))).all()


@KINDS
def test_plain_numbers_stay_as_they_are_and_a_later_gap_takes_the_median(kind):
    frame, price = shop()
    frame = frame[["age", "member"]].assign(mark=np.where(price > 7, -999, 1))
    model = AutoTransform().fit(kind(frame), price)
    numbers = frame.to_numpy(float)
    expected = AutoTransform().fit(numbers, price).transform(numbers)
    np.testing.assert_allclose(model.transform(kind(frame)), expected, atol=1e-3)
    gaps, medians = (kind(frame.assign(age=one)) for one in (np.nan, frame["age"].median()))
    np.testing.assert_array_equal(model.transform(gaps), model.transform(medians))


def test_a_doubt_in_reading_names_the_way_out():
    frame = pd.DataFrame({"day": [f"0{1 + i % 9}/0{1 + i % 7}/2020" for i in range(40)]})
    with pytest.raises(InputError, match="TablePreprocessor"):
        AutoTransform().fit(frame, np.arange(40) % 2)


@KINDS
@pytest.mark.parametrize(
    "steps", [[AutoTransform(2, linear=True)], [TablePreprocessor(), PLS(2)]], ids=["auto", "pls"]
)
def test_plots_take_a_pipeline_on_a_frame(kind, steps):
    frame, price = shop()
    X, y = kind(frame), price > 5
    model = make_pipeline(*steps, LogisticRegression()).fit(X, y)
    assert len(plot_embedding(model, X, y).collections[0].get_offsets()) == len(y)
    names = [label.get_text() for label in plot_components(model, X).get_yticklabels()]
    assert {"age", "town=Rome"} <= set(names)


def test_stretches_are_named_after_the_frames_columns():
    frame, price = shop()
    model = make_pipeline(TablePreprocessor(), ISONLFS()).fit(frame, price > 5)
    assert plot_stretches(model, ["age"]).get_legend().get_texts()[0].get_text() == "age"
