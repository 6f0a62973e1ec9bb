"""The README's comparisons rest on the measured tables."""

import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

from optifeat import AutoTransform
from optifeat.as_new import transform_as_new
from optifeat.estimators.knn import KNN
from optifeat.numerics.blend import Posteriors

ROOT = Path(__file__).parents[2]


def text_of(page):
    return " ".join((ROOT / page).read_text("utf-8").split())


def test_the_readme_gives_the_range_of_the_ratios_to_stopped_nca():
    # Only the ratios to stopped NCA are in bold.
    bold = re.findall(r"\| \*\*([\d.]+) x\*\* \|", text_of("docs/performance.md"))
    ratios = [round(float(ratio)) for ratio in bold]
    assert f"{min(ratios)} to {max(ratios)} times" in text_of("README.md")


def test_k_nn_after_autotransform_scores_about_what_its_own_classifier_does():
    X, y = make_classification(1000, 8, n_informative=4, n_classes=3, random_state=0)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.6, random_state=0)
    fitted = AutoTransform(random_state=0).fit(X, y)
    # The scores have no public way out, as the outputs mix them with the geometry.
    scores = fitted._blend((X_test - fitted.mean_) / fitted._scale)
    decided = Posteriors(np.bincount(y) / len(y), 1)(scores).argmax(axis=1)
    after = KNN().fit(transform_as_new(fitted, X), y).score(fitted.transform(X_test), y_test)
    assert after == pytest.approx(np.mean(decided == y_test), abs=0.02)
    assert "are a classifier" in text_of("README.md")
