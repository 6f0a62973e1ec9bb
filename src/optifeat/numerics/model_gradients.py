"""Class posteriors and their gradients from smooth models, as alternatives to Parzen windows.

The models hold no rows out. Under groups or weights, each one's penalty is multiplied by the
design effect, so that copies of a row in one group give the fit to one copy.
"""

import numpy as np
from scipy.linalg import solve
from scipy.special import softmax
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.utils import gen_batches
from sklearn.utils.validation import has_fit_parameter

from optifeat.errors import InputError
from optifeat.numerics.columns import total_variance
from optifeat.numerics.kernel_ridge import radial_gradients
from optifeat.numerics.sampling import Sample
from optifeat.numerics.sensitivity import GradientBlocks

_BLOCK = 256
_MOST_CENTRES = 1500  # above this many rows, kernel ridge regression expands on a sample
_RIDGE = 0.3
_COINCIDENT = 1e-6  # of the bandwidth; the Laplace kernel has no gradient at its centre
_HIDDEN_UNITS = 32


def ridge_gradients(sample: Sample, random: np.random.RandomState) -> GradientBlocks:
    """Regress one-hot labels with a Laplace kernel whose bandwidth is the median distance."""
    z, labels, design, _ = sample
    ridge, counts = _RIDGE * sample.design_effect(), design.weighted(np.ones(len(z)))
    is_sampled = len(z) > _MOST_CENTRES
    chosen = random.choice(len(z), _MOST_CENTRES, replace=False) if is_sampled else slice(None)
    centres = z[chosen]
    distances = euclidean_distances(centres)
    bandwidth = np.median(distances[distances >= _COINCIDENT * distances.max()]) or 1.0
    gram = np.exp(-distances / bandwidth)
    shares = design.shares(labels)
    targets = np.eye(len(shares))[labels] - shares
    if is_sampled:
        normal = ridge * (gram + _COINCIDENT * np.eye(len(gram)))  # centres may repeat
        moments = np.zeros((len(gram), len(shares)))
        for rows in gen_batches(len(z), _BLOCK):
            kernel = np.exp(-euclidean_distances(z[rows], centres) / bandwidth)
            counted = kernel.T * counts[rows]
            normal += counted @ kernel
            moments += counted @ targets[rows]
        coefficients = np.linalg.solve(normal, moments)
    else:
        coefficients = solve(gram + np.diag(ridge / counts), targets, assume_a="pos")
    for rows in gen_batches(len(z), _BLOCK):
        apart = euclidean_distances(z[rows], centres) / bandwidth
        kernel = np.exp(-apart)
        rates = kernel / np.where(apart > _COINCIDENT, apart, np.inf) / bandwidth**2
        if design.groups is not None:  # Near copies show only how they are scattered.
            rates[design.groups[rows, None] == design.groups[chosen]] = 0
        slopes = radial_gradients(rates, coefficients, centres, z[rows])
        yield shares + kernel @ coefficients, slopes * np.sqrt(counts[rows, None, None])


def svm_gradients(sample: Sample, random: np.random.RandomState) -> GradientBlocks:
    """Take the softmax of RBF SVMs, one for each class against the rest."""
    z, labels, design, _ = sample
    gamma, C = 1 / (total_variance(z, design.weights) or 1.0), 1 / sample.design_effect()
    roots = design.weighted(np.ones((len(z), 1, 1)), 0.5)
    classes = [1] if labels.max() == 1 else range(labels.max() + 1)
    machines = [SVC(C=C, gamma=gamma).fit(z, labels == k, design.weights) for k in classes]
    for rows in gen_batches(len(z), _BLOCK):
        scores, slopes = [], []
        for machine in machines:
            centres, duals = machine.support_vectors_, machine.dual_coef_.T
            kernel = rbf_kernel(z[rows], centres, gamma)
            scores.append(kernel @ duals + machine.intercept_)
            slopes.append(radial_gradients(2 * gamma * kernel, duals, centres, z[rows]))
        # At the margins, where scores are 1 and -1, this gives odds of about 7 to 1 or better.
        yield _through_softmax(2 * np.hstack(scores), 2 * np.hstack(slopes) * roots[rows])


def network_gradients(sample: Sample, random: np.random.RandomState) -> GradientBlocks:
    """Train a network with one layer of tanh units."""
    z, labels, design, _ = sample
    weighting = {} if design.weights is None else {"sample_weight": design.weights}
    if weighting and not has_fit_parameter(MLPClassifier, "sample_weight"):
        raise InputError('gradients="network" takes weights only with scikit-learn 1.7 or later.')
    roots = design.weighted(np.ones((len(z), 1, 1)), 0.5)
    scale = np.sqrt(z.var(axis=0).max()) / 2 or 1.0
    network = MLPClassifier(
        (_HIDDEN_UNITS,),
        activation="tanh",
        solver="lbfgs",
        alpha=0.5 * sample.design_effect(),
        max_iter=2000,
        tol=1e-3,
        random_state=random,
    ).fit(z / scale, labels, **weighting)
    first, second = network.coefs_[0] / scale, network.coefs_[1]
    for rows in gen_batches(len(z), _BLOCK):
        hidden = np.tanh(z[rows] @ first + network.intercepts_[0])
        slopes = ((1 - hidden**2)[:, None] * second.T) @ first.T
        yield _through_softmax(hidden @ second + network.intercepts_[1], slopes * roots[rows])


def _through_softmax(scores: np.ndarray, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn log-odds and their gradients into posteriors and theirs."""
    if scores.shape[1] == 1:  # Two classes come as the second's log-odds alone.
        scores, slopes = np.hstack([0 * scores, scores]), np.hstack([0 * slopes, slopes])
    posteriors = softmax(scores, axis=1)
    return posteriors, posteriors[:, :, None] * (slopes - posteriors[:, None] @ slopes)


MODELS = {"svm": svm_gradients, "network": network_gradients, "ridge": ridge_gradients}
