"""What a curve draws, and its table lists, is what scores.csv holds."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from optifeat.report.results import Results
from optifeat.study.store.layout import Layout
from tests.report.studies import figures_of, generated_scores, write_study

DEFAULTS = {"train_size": "1.0", "noise_columns": "0", "variant": ""}


def drawn(root, stem):
    """Return a figure's axes, its caption and each method's solid points."""
    results = Results(Layout(root))
    (figure,) = (one for name, one in figures_of(root).items() if name.startswith(stem))
    (axes,) = figure.draw().axes
    points = {}
    for pipeline, line in itertools.product(results.ranked, axes.lines):
        symbol = results.symbol(pipeline)
        if (line.get_marker(), line.get_markerfacecolor()) == (symbol.marker, symbol.colour):
            points.setdefault(pipeline.method, {}).update(line.get_xydata())
    return axes, figure.caption, points


def along(root, axis):
    """Group the accuracies in percent by method and place, with the other axes at their default."""
    rows = pd.read_csv(root / "scores.csv", dtype=dict.fromkeys(DEFAULTS, str))
    rows = rows.fillna({"variant": ""})
    for other in DEFAULTS.keys() - {axis}:
        rows = rows[rows[other] == DEFAULTS[other]]
    return (100 * rows["accuracy"]).groupby([rows["method"], rows[axis]])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stem", "axis", "column", "places"),
    [
        ("learning-curve", "train_size", "Training rows", {"12": 12, "0.5": 60, "1.0": 120}),
        ("noise-curve", "noise_columns", "Noise columns", {"0": 0, "20": 20}),
    ],
)
def test_each_point_is_a_mean_of_scores(curves_report, stem, axis, column, places):
    means, points = along(curves_report, axis).mean(), drawn(curves_report, stem)[2]
    table = pd.read_csv(curves_report / f"tables/{stem}-iris.csv", index_col=["Method", column])
    assert list(points) == ["raw", "pca", "ours"] and means.nunique() > 3
    for method, own in points.items():
        expected = {x: means[method, place] for place, x in places.items()}
        assert own == pytest.approx(expected)
        assert table.loc[method, "Accuracy (%)"].to_dict() == pytest.approx(expected)


def test_a_sweep_shows_each_value_beside_the_ranked_results(curves_report):
    means = along(curves_report, "variant").mean()
    axes, caption, points = drawn(curves_report, "sweep")
    expected = {value: means["ours", f"gamma={value}"] for value in (0.01, 0.1, 1)}
    assert points == {"ours": pytest.approx(expected)}
    levels = [line.get_ydata()[0] for line in axes.lines if line.is_dashed()]
    assert levels == pytest.approx([means["raw", ""], means["ours", ""]])
    assert "Missing: ours at -1 (failed)" in caption


def test_an_interval_allows_for_the_overlap_of_splits(curves_report):
    scores = along(curves_report, "noise_columns").get_group(("pca", "20"))
    half = stats.t.ppf(0.975, 2) * np.sqrt((1 / 3 + 30 / 120) * scores.var())
    table = pd.read_csv(curves_report / "tables/noise-curve-iris.csv", index_col=[0, 2])
    low, high = table.loc[("pca", 20), ["Accuracy (%) low", "Accuracy (%) high"]]
    assert low < scores.mean() < high and high - low == pytest.approx(2 * half, rel=0.3)
    ends = {y for line in drawn(curves_report, "noise")[0].lines for y in line.get_ydata()}
    assert all(pytest.approx(end) in list(ends) for end in (low, high))


def test_no_line_joins_a_point_with_failures(tmp_path):
    main = generated_scores(["d"], ["raw", "pca"], ["2"], splits=3)
    scores = pd.concat(main.assign(train_size=size) for size in ("1.0", "20", "50"))
    failed = (scores["method"] == "pca") & (scores["train_size"] == "50") & (scores["split"] == 0)
    scores.loc[failed, "status"] = "failed"
    axes, caption, points = drawn(write_study(tmp_path, scores), "learning")
    assert list(points["pca"]) == [20, 800] and "hollow" in caption
    (hollow,) = (line for line in axes.lines if line.get_markerfacecolor() == "white")
    mean = 100 * main.loc[(main["method"] == "pca") & (main["split"] > 0), "accuracy"].mean()
    assert dict(hollow.get_xydata()) == pytest.approx({50: mean})
    joined = [line.get_ydata() for line in axes.lines if list(line.get_xdata()) == [20, 50, 800]]
    assert [bool(np.isnan(ys[1])) for ys in joined if not np.isnan(ys[0])] == [False, True]


def test_the_focus_and_the_baseline_are_in_every_panel(tmp_path):
    main = generated_scores(["d"], ["raw", *"abcdefgh"], ["2"], splits=2)
    scores = pd.concat(main.assign(noise_columns=count) for count in (0, 5))
    figure = figures_of(write_study(tmp_path, scores, focus="h"))["noise-curve-d"].draw()
    names = [[text.get_text() for text in part.legends[0].get_texts()] for part in figure.subfigs]
    assert names == [["raw", *"habcd"], ["raw", *"hefg"]]


def test_swept_words_keep_their_order(tmp_path):
    main = generated_scores(["d"], ["raw", "pca"], ["2"], splits=3).assign(variant="")
    own = main[main["method"] == "pca"]
    variants = [
        own.assign(variant='solver="z"', accuracy=0.5),
        own.assign(variant="solver=null", accuracy=0.25),
    ]
    axes, _, points = drawn(write_study(tmp_path, pd.concat([main, *variants])), "sweep")
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["z", "null"]
    assert points == {"pca": {0: 50, 1: 25}}


def test_the_curve_over_dimensions_joins_only_the_numbers(tmp_path):
    scores = generated_scores(["d"], ["raw", "pca"], ["1", "2", "auto"])
    means = 100 * scores.groupby("dimension")["accuracy"].mean()
    axes, _, points = drawn(write_study(tmp_path, scores), "dimensions")
    assert points == {"pca": pytest.approx(dict(enumerate(means[["1", "2", "auto"]])))}
    assert [0, 1] in [list(line.get_xdata()) for line in axes.lines if not line.is_dashed()]
    assert [line.get_ydata()[0] for line in axes.lines if line.is_dashed()] == [
        pytest.approx(means["full"])
    ]
