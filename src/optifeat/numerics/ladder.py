"""A member of the blend that is given time only while held-out rows say that it helps.

A ladder's rungs are ever more flexible, and dearer, fits to the rows outside one fold. That fold
says when to stop climbing, and whether the best rung adds anything to the blend so far. Only then
is it fitted without each of the other folds.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from optifeat.numerics.blend import WORTH_JOINING, Member, help_of
from optifeat.numerics.groups import Design
from optifeat.numerics.predictors import Chain, Predictor, Rung
from optifeat.numerics.sampling import Sample, at_most, contrasts, stratified_folds
from optifeat.numerics.threads import in_order
from optifeat.numerics.views import N_FOLDS, View

_MOST_JUDGED = 50_000
_SLIGHT = 0.05  # is added to the error of a blend that dear rungs would perfect
_ROWS_FOR_A_REFIT = 1500


class Ladder(NamedTuple):
    """Fits to a number, or to one-hot labels, and when to stop climbing through them."""

    rungs: Callable[[np.ndarray, np.ndarray, Design, np.random.Generator], Iterator[Rung]]
    least_gain: float = 0.0  # the share of the last rung's error that a rung must remove
    least_help: float = 0.0  # the share of the blend's error that earns a rung the next one


class _Judge(NamedTuple):
    """Held-out rows, their goals, and the blend's values so far."""

    rows: np.ndarray
    goals: np.ndarray
    so_far: np.ndarray | None
    design: Design

    def best_rung(self, ladder: Ladder, rungs: Iterator[Rung]) -> tuple[Rung, np.ndarray] | None:
        """Return the rung with the least squared error and its values, if they help the blend."""
        best, least = None, np.inf
        for rung in rungs:
            values = rung.fit(self.rows)
            error = self.design.mean(np.square(values - self.goals)).sum()
            is_idle = error >= (1 - ladder.least_gain) * least
            if error < least:
                best, least = (rung, values), error
            if is_idle or (ladder.least_help and self._help(values, _SLIGHT) < ladder.least_help):
                break
        return best if best and self._help(best[1]) >= WORTH_JOINING else None

    def _help(self, values: np.ndarray, floor: float = 0) -> float:
        if self.so_far is None:
            return 1
        return help_of(values, self.so_far, self.goals, self.design, floor)


class Mean(NamedTuple):
    """A weighted mean of fits."""

    fits: list[Predictor]
    weights: list[float]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return np.average([fit(rows) for fit in self.fits], axis=0, weights=self.weights)


def climbed(
    ladder: Ladder, sample: Sample, so_far: np.ndarray | None, random: np.random.Generator
) -> Member | None:
    """Return the ladder's member, unless it adds nothing to the held-out scores `so_far`.

    New rows get the mean of the folds' fits. On a long table a fit to all rows has half the say.
    """
    rows, design, (goals, to_scores) = sample.rows, sample.design, _goals(sample)
    first, *rest = stratified_folds(sample.labels, design.groups, N_FOLDS, random)
    judged = np.flatnonzero(first)[at_most(first.sum(), _MOST_JUDGED)]
    rival = None if so_far is None else to_scores.centre + so_far[judged] @ to_scores.matrix.T
    judge = _Judge(rows[judged], goals[judged], rival, design.take(judged))
    found = judge.best_rung(
        ladder, ladder.rungs(rows[~first], goals[~first], design.take(~first), *random.spawn(1))
    )
    if found is None:
        return None
    best, values = found

    def fitted(turn: tuple[np.ndarray | slice, np.random.Generator]) -> Predictor:
        used, own = turn
        return best.learn(rows[used], goals[used], design.take(used), own)

    parts = [~fold for fold in rest] + [slice(None)] * (len(rows) > _ROWS_FOR_A_REFIT)
    fits = [best.fit, *in_order(fitted, list(zip(parts, random.spawn(len(parts)), strict=True)))]
    held_out = np.empty(goals.shape)
    for fold, fit in zip([first, *rest], fits, strict=False):
        held_out[fold] = (
            values if fit is best.fit and len(values) == fold.sum() else fit(rows[fold])
        )
    weights = [1.0] * (1 + len(rest)) + [1.0 + len(rest)]
    mean = Mean(fits, weights[: len(fits)])
    return Member(to_scores(held_out)[:, None], lambda share: Chain(mean, to_scores.times(share)))


def _goals(sample: Sample) -> tuple[np.ndarray, View]:
    """Return what the fits aim at, and the map from that to the blend's scores."""
    if sample.values is not None:
        return sample.targets(), View(np.zeros(1), np.eye(1))
    # In order of appearance, so that the classes' names change no random draw.
    order = np.unique(sample.labels, return_index=True)[1].argsort()
    one_hot = (sample.labels[:, None] == order).astype(np.float32)
    return one_hot, View(sample.design.shares(sample.labels)[order], contrasts(len(order)).T[order])
