"""Conjunctions of binary inputs: a discrete family."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from optifeat.errors import InputError
from optifeat.families.base import Family
from optifeat.numerics.checks import check_count, check_number


class Conjunctions(Family):
    """Features that are 1 where all their literals hold, and else 0.

    Each column must hold at most two values, of which the higher means true. `theta[j, k]` is 1
    if feature j needs column k true, -1 if it needs it false, and 0 if it ignores it. A move adds,
    negates or removes one literal. A feature that finds no useful literal stays constant.

    Parameters
    ----------
    n_components : int, default=2
        The number of conjunctions.
    penalty : float, default=4.0
        What a literal must gain, summed over the rows, to be kept.

    Examples
    --------
    >>> import itertools
    >>> import numpy as np
    >>> from optifeat import MinimumRiskClassifier, families
    >>> X = np.array(list(itertools.product([0, 1], repeat=4)) * 10)
    >>> y = (X[:, 0] == 1) & (X[:, 2] == 0)
    >>> model = MinimumRiskClassifier(families.Conjunctions(1), random_state=0).fit(X, y)
    >>> model.theta_.astype(int).tolist()
    [[1, 0, -1, 0]]
    """

    discrete = True

    def __init__(self, n_components: int = 2, *, penalty: float = 4.0) -> None:
        self.n_components = n_components
        self.penalty = penalty

    def terms(self, theta: np.ndarray, names: Sequence[str]) -> list[str]:
        """Spell out each conjunction, such as "a and not b", given the columns' names."""
        return [
            " and ".join(
                f"{'not ' if term[column] < 0 else ''}{names[column]}"
                for column in np.flatnonzero(term).tolist()
            )
            or "always"
            for term in theta
        ]

    def input_scaling(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low, high = X.min(axis=0), X.max(axis=0)
        return low, np.where(high > low, high - low, 1)

    def prepare(self, X: np.ndarray) -> None:
        check_count("n_components", self.n_components)
        check_number("penalty", self.penalty)
        for column in np.flatnonzero(((X != 0) & (X != 1)).any(axis=0)):
            raise InputError(
                f"Conjunctions needs binary columns, but column {column} (counting from 0) holds "
                f"{len(np.unique(X[:, column]))} different values."
            )

    def start(
        self, X: np.ndarray, labels: np.ndarray, random: np.random.RandomState, attempt: int
    ) -> np.ndarray:
        theta = np.zeros((self.n_components, X.shape[1]), dtype=int)
        if attempt > 0:
            for term in theta:
                term[random.randint(len(term))] = random.choice([-1, 1])
        return theta

    def apply(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        used = theta.any(axis=0)
        signs = np.where(X[:, used] > 0.5, 1.0, -1.0)
        return (signs @ theta[:, used].T == np.abs(theta).sum(axis=1)).astype(float)

    def regulariser(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        return self.penalty * np.count_nonzero(theta), np.zeros(theta.shape)

    def neighbours(self, theta: np.ndarray, X: np.ndarray) -> Iterator[np.ndarray]:
        _, distinct = np.unique(theta, axis=0, return_index=True)
        for place in sorted(distinct):
            term = theta[place]
            # A lone literal scores the same as its negation, so either may be the one to extend.
            for origin in (term, -term) if np.count_nonzero(term) == 1 else (term,):
                for column, literal in product(range(len(term)), (1, -1, 0)):
                    if literal != origin[column]:
                        moved = theta.copy()
                        moved[place] = origin
                        moved[place, column] = literal
                        yield moved
