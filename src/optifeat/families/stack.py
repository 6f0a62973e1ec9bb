"""Families applied one after another."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.base import clone

from optifeat.errors import InputError
from optifeat.families.base import Family
from optifeat.numerics.descent import split_flat


class Stack(Family):
    """Each layer transforms the outputs of the one before. Theta is theirs, flattened and joined.

    Tanh layers under a linear classifier are a multilayer perceptron.

    Parameters
    ----------
    layers : list of Family
        None of them may be discrete.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import MinimumRiskClassifier, families
    >>> X, y = load_wine(return_X_y=True)
    >>> features = families.Stack([families.TanhFeatures(4), families.TanhFeatures(2)])
    >>> MinimumRiskClassifier(features, random_state=0).fit(X, y).transform(X).shape
    (178, 2)
    """

    def __init__(self, layers: Sequence[Family]) -> None:
        self.layers = layers

    @property
    def linear(self) -> bool:  # type: ignore[override]
        return all(layer.linear for layer in self._checked_layers())

    @property
    def invertible(self) -> bool:  # type: ignore[override]
        return all(layer.invertible for layer in self._checked_layers())

    @property
    def full_width(self) -> bool:  # type: ignore[override]
        return all(layer.full_width or layer.invertible for layer in self._checked_layers())

    def input_scaling(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._checked_layers()[0].input_scaling(X)

    def prepare(self, X: np.ndarray) -> None:
        self.layers_ = [clone(layer) for layer in self._checked_layers()]

    def start(
        self, X: np.ndarray, labels: np.ndarray, random: np.random.RandomState, attempt: int
    ) -> np.ndarray:
        thetas = []
        for layer in self.layers_:
            if attempt == 0:  # Only now is there an input to prepare the later layers on.
                layer.prepare(X)
            thetas.append(layer.start(X, labels, random, attempt))
            X = layer.apply(thetas[-1], X)
        self.shapes_ = [theta.shape for theta in thetas]
        return np.concatenate(thetas, axis=None)

    def parts(self, theta: np.ndarray) -> list[tuple[Family, np.ndarray]]:
        """Return each prepared layer with its own theta."""
        return list(zip(self.layers_, split_flat(theta, self.shapes_), strict=True))

    def apply(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        for layer, own in self.parts(theta):
            X = layer.apply(own, X)
        return X

    def pull_back(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        slopes = [layer.pull_back(*seen) for layer, seen in self._backwards(theta, X, z, grad_z)]
        return np.concatenate(slopes[::-1], axis=None)

    def pull_back_to_input(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        *_, (first, seen) = self._backwards(theta, X, z, grad_z)
        return first.pull_back_to_input(*seen)

    def regulariser(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        found = [layer.regulariser(own) for layer, own in self.parts(theta)]
        penalties, slopes = zip(*found, strict=True)
        return sum(penalties), np.concatenate(slopes, axis=None)

    def invert(self, theta: np.ndarray, z: np.ndarray) -> np.ndarray:
        for layer, own in reversed(self.parts(theta)):
            z = layer.invert(own, z)
        return z

    def _backwards(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> Iterator[tuple[Family, tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]]:
        """Yield each layer, last first, with the arguments of its pull-backs."""
        parts, inputs = self.parts(theta), [X]
        for layer, own in parts[:-1]:
            inputs.append(layer.apply(own, inputs[-1]))
        for layer, own in reversed(parts):
            rows = inputs.pop()
            yield layer, (own, rows, z, grad_z)
            if inputs:
                z, grad_z = rows, layer.pull_back_to_input(own, rows, z, grad_z)

    def _checked_layers(self) -> Sequence[Family]:
        if not isinstance(self.layers, Sequence) or not self.layers:
            raise InputError(f"layers must be a list of one or more families, not {self.layers!r}.")
        for layer in self.layers:
            if not isinstance(layer, Family) or layer.discrete:
                raise InputError(
                    f"Stack needs families that have a gradient; {layer!r} is not one."
                )
        return self.layers
