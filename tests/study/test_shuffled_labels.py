"""With nothing to learn, any score above chance would be a leak.

The table is wide, so that a leak has much to exploit. Planted leaks must break the same limits.
"""

import numpy as np
import pandas as pd
import pytest

from optifeat import LDA, SPCA
from optifeat.study.cell import AUTO_WIDTHS
from optifeat.study.config.presets import METHODS as SHIPPED

ROWS, COLUMNS, TEST_FRACTION = 60, 40, 0.7
FEW, MANY = 2, 16  # shuffles
METHODS = [name for name, preset in SHIPPED.items() if not (preset.extra or preset.requirements)]


def margin(shuffles):
    """Three standard errors: hits are binomial, and one split a shuffle keeps them independent."""
    return 3 * np.sqrt(0.25 / (TEST_FRACTION * ROWS * shuffles))


def shuffled_scores(study, shuffles, methods, dimensions=("auto",), fitted_to_all_rows=None):
    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS, COLUMNS))
    for shuffle in range(shuffles):
        y = random.permutation(np.arange(ROWS) % 2)
        rows = fitted_to_all_rows.fit_transform(X, y) if fitted_to_all_rows else X
        table = pd.DataFrame(rows).add_prefix("x").assign(y=y)
        table.to_csv(study.folder / f"{shuffle}.csv", index=False)
    scores = study.edit(
        datasets={str(n): {"path": f"{n}.csv", "target": "y"} for n in range(shuffles)},
        methods=methods,
        protocol={"splits": 1, "test_fraction": TEST_FRACTION, "inner_folds": 2},
        dimensions=list(dimensions),
        metric="balanced_accuracy",
    ).compute()
    assert set(scores["status"]) == {"ok"}
    return scores.assign(excess=scores["balanced_accuracy"] - 0.5)


def assert_at_chance(scores, methods, shuffles):
    excess = scores.groupby("method")["excess"].mean()
    assert set(excess.index) >= set(methods)
    assert (excess.abs() < margin(shuffles)).all(), excess


@pytest.mark.slow
def test_every_method_is_at_chance(study):
    scores = shuffled_scores(study, MANY, {name: {} for name in METHODS}, dimensions=[1])
    assert_at_chance(scores, METHODS, MANY)


@pytest.mark.slow
@pytest.mark.parametrize("leaky", [LDA(), SPCA(1)], ids=repr)
def test_a_transform_fitted_to_all_rows_would_be_caught(study, leaky):
    scores = shuffled_scores(study, MANY, {"raw": {}}, fitted_to_all_rows=leaky)
    assert scores["excess"].mean() > margin(MANY)


@pytest.mark.slow
def test_auto_is_at_chance_where_a_dimension_chosen_on_test_rows_would_be_caught(study):
    widths = [width for width in AUTO_WIDTHS if width < (1 - TEST_FRACTION) * ROWS]
    methods = {"pca": {"dimensions": [*widths, "auto"]}, "spca": {}}
    scores = shuffled_scores(study, MANY, methods)
    assert_at_chance(scores.query("dimension == 'auto'"), methods, MANY)
    numbered = scores.query("method == 'pca' and dimension != 'auto'")
    assert numbered.groupby("dataset")["excess"].max().mean() > margin(MANY)


@pytest.mark.slow
def test_no_method_leaks_grossly_where_it_chooses_its_dimension(study):
    """Twenty fits a cell allow few shuffles. The choice is shared code, tested finely above."""
    assert_at_chance(shuffled_scores(study, FEW, {name: {} for name in METHODS}), METHODS, FEW)
