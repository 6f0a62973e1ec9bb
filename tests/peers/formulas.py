"""LFDA and kernel LDA straight from their definitions, slowly."""

import numpy as np
from scipy.linalg import eigh
from sklearn.decomposition import KernelPCA


def lfda(X, y, shrinkage=0, k=7):
    """Sum Sugiyama's weighted pairs, and return the map of new rows."""
    n, d = X.shape
    sizes = np.bincount(y)
    distances = [sorted(np.linalg.norm(X[y == y[i]] - X[i], axis=1)) for i in range(n)]
    reach = [own[min(k, len(own) - 1)] for own in distances]
    between, within = np.zeros((d, d)), np.zeros((d, d))
    for i, j in zip(*np.triu_indices(n, 1), strict=True):
        pair = np.outer(X[i] - X[j], X[i] - X[j])
        if y[i] == y[j]:
            affinity = np.exp(-np.trace(pair) / (reach[i] * reach[j]))
            within += affinity / sizes[y[i]] * pair
            between += affinity * (1 / n - 1 / sizes[y[i]]) * pair
        else:
            between += pair / n
    within = (1 - shrinkage) * within + shrinkage * np.trace(within) / d * np.eye(d)
    values, vectors = eigh(between / n, within / n)
    return lambda rows: (rows - X.mean(axis=0)) @ (vectors * np.sqrt(values))[:, ::-1]


def kernel_lda(X, y, relative_gamma, alpha):
    """Solve Fisher's problem on all of scikit-learn's kernel principal components."""
    features = KernelPCA(kernel="rbf", gamma=relative_gamma / X.var(axis=0).sum())
    Z = features.fit_transform(X)
    means = np.array([Z[y == label].mean(axis=0) for label in y])
    within = (Z - means).T @ (Z - means) + alpha * np.eye(Z.shape[1])
    vectors = eigh(means.T @ means, within / len(X))[1][:, ::-1]
    return lambda rows: features.transform(rows) @ vectors[:, : y.max()]
