"""Scores that estimate the target: a blend of members, weighed by their held-out errors.

Classes and numbers differ only in `Sample.targets`. A member is any model that can give each
training row a value from a fit that saw neither it nor its group.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.linalg import helmert
from scipy.optimize import nnls
from scipy.special import softmax

from optifeat.numerics.columns import total_spread
from optifeat.numerics.forest import Forest
from optifeat.numerics.groups import Design
from optifeat.numerics.kernel_ridge import (
    Expansion,
    Halves,
    Region,
    Smoother,
    fit_regions,
    fit_ridge,
    short_distances,
)
from optifeat.numerics.parzen import POSTERIOR_FLOOR
from optifeat.numerics.progress import note_progress
from optifeat.numerics.sampling import Sample, stratified_folds
from optifeat.numerics.threads import in_order
from optifeat.numerics.views import N_FOLDS, LearnedView, View, ViewLearner

_VIEWS_OF_A_LONG_TABLE = 2
_CAUTION = 2  # draws the blend toward equal shares; it fades with the root of the rows
_LEAST_SHARE = 0.02
_SHARPNESSES = 2 ** np.linspace(0, 5, 21)


class Predictor(Protocol):
    """From standardised rows to values shaped (rows, targets). It is pickled with the model."""

    def __call__(self, rows: np.ndarray, /) -> np.ndarray: ...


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
        targets, design = sample.targets(), sample.design
        fair = np.ones(len(targets), bool)
        for member in members.values():
            fair &= member.is_fair
        judged = {name: member.held_out[fair] for name, member in members.items()}
        shares = best_shares(judged, targets[fair], design.take(fair), design_effect)
        held_out = np.sum([shares[name] @ members[name].held_out for name in shares], axis=0)
        error, whole = (design.mean(np.square(one)).sum() for one in (held_out - targets, targets))
        predictors = {name: members[name].mix(own) for name, own in shares.items() if own.any()}
        return cls(predictors, 1 - error / whole), held_out

    def __call__(self, standardised: np.ndarray) -> np.ndarray:
        return np.sum([one(standardised) for one in self.predictors.values()], axis=0)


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
        own_class, design = (np.arange(len(held_out)), sample.labels), sample.design
        return max(
            (cls(design.shares(sample.labels), sharpness) for sharpness in _SHARPNESSES),
            key=lambda one: float(design.mean(np.log(one(held_out)[own_class] + POSTERIOR_FLOOR))),
        )

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        votes = self.class_shares + scores @ helmert(len(self.class_shares))
        return softmax(self.sharpness * votes, axis=1)


class Chain(NamedTuple):
    """One function of the rows, and then another."""

    first: Predictor
    then: Predictor

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self.then(self.first(rows))


class Mean(NamedTuple):
    """A share of the mean of several fits."""

    fits: list[Predictor]
    share: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self.share * np.mean([fit(rows) for fit in self.fits], axis=0)


def folded_member(
    learn: Callable[[np.ndarray, np.ndarray, Design, np.random.Generator], Predictor],
    sample: Sample,
    random: np.random.Generator,
) -> Member:
    """Cross-fit a model of rows and targets. New rows get the mean of the folds' fits."""
    note_progress(learn.__name__.lower())
    rows, targets, design = sample.rows, sample.targets(), sample.design
    folds = stratified_folds(sample.labels, design.groups, N_FOLDS, random)

    def without(turn: tuple[np.ndarray, np.random.Generator]) -> Predictor:
        fold, own = turn
        return learn(rows[~fold], targets[~fold], design.take(~fold), own)

    fits = list(in_order(without, list(zip(folds, random.spawn(len(folds)), strict=True))))
    held_out = np.empty(targets.shape)
    for fold, fit in zip(folds, fits, strict=True):
        held_out[fold] = fit(rows[fold])
    return Member(held_out[:, None], partial(Mean, fits))


def forest_member(sample: Sample, random: np.random.Generator) -> Member:
    forest = Forest(sample.rows, sample.labels, sample.design, random)
    shares = sample.design.shares(sample.labels)
    to_contrasts = View(shares, helmert(len(shares)).T)
    return Member(
        to_contrasts(forest.held_out)[:, None],
        lambda share: Chain(forest, to_contrasts._replace(matrix=share * to_contrasts.matrix)),
    )


def held_out_error(sample: Sample, smoother: Smoother) -> float:
    """Return the leave-one-out squared error of one kernel fit to the rows as they are."""
    z, targets = sample.rows / total_spread(sample.rows, sample.design.weights), sample.targets()
    stiffened = smoother.stiffened(sample.design_effect())
    fit = fit_ridge(stiffened, short_distances(z, z), targets, sample.design)
    return float(sample.design.mean(np.square(fit.held_out - targets)).sum())


def kernel_members(
    sample: Sample, learner: ViewLearner, smoothers: Sequence[Smoother]
) -> dict[str, Member]:
    """Return kernel ridge fits on each of the learner's views; of a long table, on the best."""
    targets, trial, views = sample.targets(), learner.trial, learner.for_scores()
    smoothers = [smoother.stiffened(learner.design_effect) for smoother in smoothers]
    note_progress("kernel fits")
    try_out = partial(_held_out_of, trial, targets[learner.tried], learner.folds, smoothers)
    tried = dict(zip(views, in_order(try_out, list(views.values())), strict=True))
    if len(trial.rows) == len(targets):
        return {
            name: Member(tried[name], partial(_one_region, sample, views[name].whole, smoothers))
            for name in views
        }

    shares = best_shares(tried, targets[learner.tried], trial.design, learner.design_effect)
    best = sorted(shares, key=lambda name: -shares[name].sum())[:_VIEWS_OF_A_LONG_TABLE]
    note_progress(f"kernel fits to all {len(targets):,} rows")
    # Fits to the trial's few rows would count against the learned views.
    is_fair = np.ones(len(targets), bool)
    is_fair[learner.tried] = 2 * len(trial.rows) > len(targets)

    def on_all_rows(view: View) -> tuple[Region | Halves, np.ndarray]:
        return fit_regions(view(sample.rows), targets, sample.design, smoothers)

    members, fits = {}, list(in_order(on_all_rows, [views[name].whole for name in best]))
    for name, (regions, held_out) in zip(best, fits, strict=True):
        # A learned view has seen the targets of the trial's rows, and so of their groups.
        if (twins := views[name].without_fold) and sample.design.groups is None:
            held_out[learner.tried] = tried[name]
        elif twins:
            refits = in_order(on_all_rows, twins)
            for fold, (_, values) in zip(learner.whole_folds, refits, strict=True):
                held_out[fold] = values[fold]
        members[name] = Member(held_out, partial(_mixed, views[name].whole, regions), is_fair)
    return members


def _held_out_of(
    trial: Sample,
    targets: np.ndarray,
    folds: list[np.ndarray],
    smoothers: Sequence[Smoother],
    view: LearnedView,
) -> np.ndarray:
    """A view that learned from the targets needs its twins. Any other leaves out in closed form."""
    if not view.without_fold:
        z = view.whole(trial.rows)
        distances = short_distances(z, z)
        fits = (fit_ridge(one, distances, targets, trial.design) for one in smoothers)
        return np.stack([fit.held_out for fit in fits], axis=1)
    values = np.empty((len(targets), len(smoothers), targets.shape[1]))
    for fold, twin in zip(folds, view.without_fold, strict=True):
        z, weights = twin(trial.rows), trial.design.take(~fold).weights
        distances = short_distances(z, z[~fold])
        within, across = distances[~fold], distances[fold]
        for place, one in enumerate(smoothers):
            values[fold, place] = one.kernel(across) @ one.solve(within, targets[~fold], weights)
    return values


def _one_region(
    sample: Sample, view: View, smoothers: Sequence[Smoother], shares: np.ndarray
) -> Predictor:
    z, targets = view(sample.rows), sample.targets()
    distances = short_distances(z, z)
    expansions = [
        Expansion(smoother, share * smoother.solve(distances, targets, sample.design.weights))
        for smoother, share in zip(smoothers, shares, strict=True)
        if share
    ]
    return Chain(view, Region(z, expansions, np.zeros(targets.shape[1])))


def _mixed(view: View, regions: Region | Halves, shares: np.ndarray) -> Predictor:
    return Chain(view, regions.mixed(shares))
