"""Scores that estimate the target: a blend of members, weighed by their held-out errors.

Classes and numbers differ only in `Sample.targets`. A member is any model that can give each
training row a value from a fit that saw neither it nor its group.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import nnls

from optifeat.numerics.groups import Design
from optifeat.numerics.nearby import Nearby
from optifeat.numerics.parzen import POSTERIOR_FLOOR
from optifeat.numerics.predictors import Predictor, linked
from optifeat.numerics.sampling import Sample, at_most, contrasts

WORTH_JOINING = 0.002  # the share of the blend's error that a member must remove
_CAUTION = 2  # draws the blend toward equal shares; it fades with the root of the rows
_LEAST_SHARE = 0.02
_SHARPNESSES = 2 ** np.linspace(0, 5, 11)
_MOST_SHARPENED_VALUES = 50_000
_STEEPNESS = 40


class Member(NamedTuple):
    """One or more fits of a kind."""

    held_out: np.ndarray  # (rows, fits, targets)
    mix: Callable[[np.ndarray], Predictor]  # from a share for each fit, to their weighted sum
    is_fair: np.ndarray | bool = True  # the rows whose held-out values show its real error


class Blend(NamedTuple):
    """The members that earned a share, and the part of the targets' variance that they explain."""

    predictors: dict[str, Predictor]
    explained: float

    @classmethod
    def of(
        cls, members: Mapping[str, Member], sample: Sample, design_effect: float
    ) -> tuple[Self, np.ndarray]:
        """Return the best blend, and its held-out scores of the sample's rows."""
        shares, held_out = mixed(members, sample, design_effect)
        predictors = {name: members[name].mix(own) for name, own in shares.items() if own.any()}
        return cls(predictors, _explained(held_out, sample)), held_out

    def with_nearby(
        self,
        held_out: np.ndarray,
        sample: Sample,
        importances: np.ndarray,
        random: np.random.Generator,
    ) -> tuple["Blend", np.ndarray]:
        """Return the same two, with what the neighbours' residuals add."""
        if not (found := Nearby.of(sample, sample.targets() - held_out, importances, random)):
            return self, held_out
        held_out = held_out + found[1]
        return Blend(self.predictors | {"nearby": found[0]}, _explained(held_out, sample)), held_out

    def __call__(self, standardised: np.ndarray) -> np.ndarray:
        return np.sum([one(standardised) for one in self.predictors.values()], axis=0)


def mixed(
    members: Mapping[str, Member], sample: Sample, design_effect: float
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the shares of the members' fits, and the held-out scores that they give."""
    fair = np.ones(len(sample.rows), bool)
    for member in members.values():
        fair &= member.is_fair
    judged = {name: member.held_out[fair] for name, member in members.items()}
    shares = best_shares(judged, sample.targets()[fair], sample.design.take(fair), design_effect)
    return shares, np.sum([shares[name] @ members[name].held_out for name in shares], axis=0)


def help_of(
    values: np.ndarray, so_far: np.ndarray, targets: np.ndarray, design: Design, floor: float = 0
) -> float:
    """Return the share of a blend's squared error, plus a floor, that mixing in values removes."""
    errors, moves = targets - so_far, values - so_far
    whole, along, size = (
        design.weighted(one * other).sum() / len(errors)
        for one, other in ((errors, errors), (errors, moves), (moves, moves))
    )
    part = np.clip(along / (size or 1), 0, 1)
    return float(part * (2 * along - part * size) / (whole + floor or 1))


def _explained(held_out: np.ndarray, sample: Sample) -> float:
    targets, design = sample.targets(), sample.design
    error, whole = (design.mean(np.square(one)).sum() for one in (held_out - targets, targets))
    return 1 - error / whole


def best_shares(
    held_out: Mapping[str, np.ndarray], targets: np.ndarray, design: Design, design_effect: float
) -> dict[str, np.ndarray]:
    """Return the shares, which sum to 1, whose mix of held-out values has the least error."""
    values = np.concatenate(list(held_out.values()), axis=1)
    errors = design.weighted(values - targets[:, None], 0.5)
    residuals = errors.transpose(1, 0, 2).reshape(values.shape[1], -1)
    products = residuals @ residuals.T / (design.weighted(np.square(targets)).sum() or 1)
    products += np.diag(_CAUTION * products.diagonal() * np.sqrt(design_effect / len(targets)))
    products += 1e-9 * np.eye(len(products))
    # w'Pw - 2 sum(w) is least at a multiple of the best shares that sum to 1.
    root = np.linalg.cholesky(products)
    shares = nnls(root.T, np.linalg.solve(root, np.ones(len(root))))[0]
    shares[shares < _LEAST_SHARE * shares.sum()] = 0
    ends = np.cumsum([own.shape[1] for own in held_out.values()])[:-1]
    return dict(zip(held_out, np.split(shares / shares.sum(), ends), strict=True))


class Posteriors(NamedTuple):
    """A softmax from class scores to probabilities."""

    class_shares: np.ndarray
    sharpness: float

    @classmethod
    def likeliest(cls, held_out: np.ndarray, sample: Sample) -> Self:
        some = at_most(len(held_out), 1 + _MOST_SHARPENED_VALUES // held_out.shape[1])
        shares, labels = sample.design.shares(sample.labels), sample.labels[some]
        tried = linked(_SHARPNESSES[:, None, None] * votes_of(held_out[some], shares))
        own = tried[:, np.arange(len(labels)), labels].T
        fits = sample.design.take(some).mean(np.log(own + POSTERIOR_FLOOR))
        return cls(shares, _SHARPNESSES[fits.argmax()])

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return linked(self.sharpness * votes_of(scores, self.class_shares))


class Margin(NamedTuple):
    """Moves class scores toward the class that leads, which opens a gap along the borders."""

    class_shares: np.ndarray
    width: float

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        votes = np.maximum(votes_of(scores, self.class_shares), POSTERIOR_FLOOR)
        leading = linked(_STEEPNESS * np.log(votes)) - self.class_shares
        return scores + self.width * leading @ contrasts(len(self.class_shares)).T


def votes_of(scores: np.ndarray, class_shares: np.ndarray) -> np.ndarray:
    """Return the scores as estimates of the one-hot labels."""
    return class_shares + scores @ contrasts(len(class_shares))
