"""Tests of whether two methods differ, as plain functions on arrays of scores."""

from optifeat.stats.across_datasets import (
    friedman_test,
    mean_ranks,
    wilcoxon_test,
    wins_ties_losses,
)
from optifeat.stats.bayesian import bayesian_signed_rank_test, bayesian_t_test
from optifeat.stats.multiple import holm
from optifeat.stats.one_dataset import (
    conservative_z_test,
    corrected_t_test,
    mcnemar_test,
    paired_t_test,
)

__all__ = [
    "bayesian_signed_rank_test",
    "bayesian_t_test",
    "conservative_z_test",
    "corrected_t_test",
    "friedman_test",
    "holm",
    "mcnemar_test",
    "mean_ranks",
    "paired_t_test",
    "wilcoxon_test",
    "wins_ties_losses",
]
