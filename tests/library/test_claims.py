"""The README's comparisons rest on the measured tables, and those on a sound method."""

import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NeighborhoodComponentsAnalysis

from benchmarks.speed import kernel_scores, nca
from benchmarks.speed.tables import Split

ROOT = Path(__file__).parents[2]


def text_of(page):
    return " ".join((ROOT / page).read_text("utf-8").split())


def split(n_samples):
    X, y = make_classification(n_samples, 8, n_informative=4, n_classes=3, random_state=0)
    return Split(*train_test_split(X, y, test_size=0.6, random_state=0))


@pytest.mark.parametrize(("ours", "max_iter"), [(90.0, 3), (84.2, 2), (70.0, 1)])
def test_nca_stops_once_it_is_near_its_best_or_ours(ours, max_iter):
    assert nca.earliest_stop(np.array([80.0, 84.0, 84.8, 85.0, 83.0]), ours) == max_iter


def test_one_run_of_nca_gives_what_each_max_iter_would():
    rows = split(250)
    fits = nca.fit_nca(rows, 2)
    for max_iter in (1, 4, 50):
        peer = NeighborhoodComponentsAnalysis(2, max_iter=max_iter, random_state=0)
        assert fits[max_iter - 1].accuracy == rows.accuracy(peer.fit(rows.train, rows.train_labels))


def test_the_readme_gives_the_range_of_the_ratios_to_stopped_nca():
    # Only the ratios to stopped NCA are in bold.
    bold = re.findall(r"\| \*\*([\d.]+) x\*\* \|", text_of("docs/performance.md"))
    ratios = [round(float(ratio)) for ratio in bold]
    assert f"{min(ratios)} to {max(ratios)} times" in text_of("README.md")


def test_k_nn_after_autotransform_scores_about_what_its_own_classifier_does():
    *_, kernel_classifier, after_transform = kernel_scores.accuracies(split(1000))
    assert after_transform == pytest.approx(kernel_classifier, abs=2)
    assert "are a classifier" in text_of("README.md")
