"""With nothing to learn, any score above chance would be a leak."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_wine

from optifeat.study.presets import METHODS

SHUFFLES = 6


def test_every_method_is_at_chance_even_where_it_chooses_its_dimension(study):
    X, y = load_wine(return_X_y=True, as_frame=True)
    random = np.random.default_rng(0)
    for shuffle in range(SHUFFLES):
        table = X.iloc[:, :3].assign(y=random.permutation(y))
        table.to_csv(study.folder / f"{shuffle}.csv", index=False)
    scores = study.edit(
        datasets={str(n): {"path": f"{n}.csv", "target": "y"} for n in range(SHUFFLES)},
        methods={name: {} for name in METHODS},
        protocol={"splits": 1, "test_fraction": 0.7, "inner_folds": 2},
        dimensions=["auto"],
        metric="balanced_accuracy",
    ).compute()
    assert set(scores["status"]) == {"ok"}
    means = scores.groupby("method")["balanced_accuracy"].mean()
    # Each class's recall is binomial, and one split a shuffle keeps the scores independent.
    tested = 0.7 * pd.Series(y).value_counts()
    standard_error = np.sqrt((2 / 9 / tested).sum() / 9 / SHUFFLES)
    assert len(means) == len(METHODS)
    assert (abs(means - 1 / 3) < 3 * standard_error).all(), means
