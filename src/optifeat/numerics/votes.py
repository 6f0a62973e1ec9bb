"""Probabilities from the classes of a row's neighbours, given nearest first."""

import numpy as np

_EM_STEPS = 100
_LEAD = 1e-6


def votes(voters: np.ndarray, weights: np.ndarray | float, n_classes: int) -> np.ndarray:
    totals = np.zeros((len(voters), n_classes))
    np.add.at(totals, (np.arange(len(voters))[:, None], voters), weights)
    return totals


def likeliest_mix(voters: np.ndarray, truth: np.ndarray, class_shares: np.ndarray) -> np.ndarray:
    """Return the weight of the class shares, and then that of each neighbour's vote.

    They mix the vote shares at every k, so a farther neighbour never counts for more. The class
    shares keep at least one row's worth, so that nothing is impossible.
    """
    counts = np.arange(1, voters.shape[1] + 1)
    right = np.cumsum(voters == truth[:, None], axis=1) / counts
    likelihoods = np.column_stack([class_shares[truth], right])
    mix = np.full(len(counts) + 1, 1 / (len(counts) + 1))
    for _ in range(_EM_STEPS):
        mix *= (1 / (likelihoods @ mix)) @ likelihoods
        mix[0] += 1
        mix /= mix.sum()
    return np.append(mix[0], np.cumsum((mix[1:] / counts)[::-1])[::-1])


def led_by(decided: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Level each decided class with any that are likelier, and put it just ahead of them."""
    rows = np.arange(len(decided))
    is_pooled = probabilities >= probabilities[rows, decided, None]
    level = (probabilities * is_pooled).sum(axis=1, keepdims=True) / is_pooled.sum(1, keepdims=True)
    levelled = (1 - _LEAD) * np.where(is_pooled, level, probabilities)
    levelled[rows, decided] += _LEAD
    return levelled
