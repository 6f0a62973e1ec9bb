"""Scores that estimate the target: a blend of members, weighed by their held-out errors.

Classes and numbers differ only in `Sample.targets`. A member is any model that can give each
training row a value from a fit that saw neither it nor its group.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol, Self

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
from optifeat.numerics.nearby import Nearby
from optifeat.numerics.network import Network
from optifeat.numerics.parzen import POSTERIOR_FLOOR
from optifeat.numerics.progress import note_progress
from optifeat.numerics.sampling import Sample, stratified_folds
from optifeat.numerics.threads import in_order
from optifeat.numerics.views import N_FOLDS, LearnedView, View, ViewLearner

_VIEWS_OF_A_LONG_TABLE = 2
_CAUTION = 2  # draws the blend toward equal shares; it fades with the root of the rows
_LEAST_SHARE = 0.02
_DECAYS, _BRIEFLY_TRAINED_ROWS = (0.04, 0.16), 1500
_SHARPNESSES = 2 ** np.linspace(0, 5, 21)


class Predictor(Protocol):
    """From standardised rows to values shaped (rows, targets). It is pickled with the model."""

    def __call__(self, rows: np.ndarray, /) -> np.ndarray: ...


Learner = Callable[[np.ndarray, np.ndarray, Design, np.random.Generator], Predictor]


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
    learners: Sequence[Learner], sample: Sample, random: np.random.Generator
) -> Member:
    """Cross-fit the learner that does best on the first fold. New rows get the fits' mean."""
    rows, targets, design = sample.rows, sample.targets(), sample.design
    first, *rest = folds = stratified_folds(sample.labels, design.groups, N_FOLDS, random)

    def fitted(turns: list[tuple[Learner, np.ndarray]]) -> list[tuple[Predictor, np.ndarray]]:
        def without_fold(turn: Any) -> tuple[Predictor, np.ndarray]:
            (learn, fold), own = turn
            fit = learn(rows[~fold], targets[~fold], design.take(~fold), own)
            return fit, fit(rows[fold])

        return list(in_order(without_fold, list(zip(turns, random.spawn(len(turns)), strict=True))))

    tried = fitted([(learn, first) for learn in learners])
    errors = [design.take(first).mean(np.square(values - targets[first])) for _, values in tried]
    best = int(np.argmin(np.sum(errors, axis=1)))
    fits = [tried[best], *fitted([(learners[best], fold) for fold in rest])]
    held_out = np.empty(targets.shape)
    for fold, (_, values) in zip(folds, fits, strict=True):
        held_out[fold] = values
    return Member(held_out[:, None], partial(Mean, [fit for fit, _ in fits]))


def network_member(sample: Sample, random: np.random.Generator) -> Member | None:
    """A wide table gets none. On few rows one is trained too briefly to need the heavy decay."""
    if sample.rows.shape[1] > len(sample.rows):
        return None
    decays = _DECAYS if len(sample.rows) > _BRIEFLY_TRAINED_ROWS else _DECAYS[:1]
    return folded_member([partial(Network, decay=decay) for decay in decays], sample, random)


def forest_member(sample: Sample, random: np.random.Generator) -> Member:
    """Vote among the classes, or among a number's few values."""
    if sample.values is None:
        labels, shares = sample.labels, sample.design.shares(sample.labels)
        to_targets = View(shares, helmert(len(shares)).T)
    else:
        values, labels = np.unique(sample.targets()[:, 0], return_inverse=True)
        to_targets = View(np.zeros(len(values)), values[:, None])
    forest = Forest(sample.rows, labels, sample.design, random)
    return Member(
        to_targets(forest.held_out)[:, None],
        lambda share: Chain(forest, to_targets._replace(matrix=share * to_targets.matrix)),
    )


def held_out_error(sample: Sample, smoother: Smoother) -> float:
    """Return the leave-one-out squared error of one kernel fit to the rows as they are."""
    z, targets = sample.rows / total_spread(sample.rows, sample.design.weights), sample.targets()
    stiffened = smoother.stiffened(sample.design_effect())
    fit = fit_ridge(stiffened, short_distances(z, z), targets, sample.design)
    return float(sample.design.mean(np.square(fit.held_out - targets)).sum())


def kernel_members(
    sample: Sample, learner: ViewLearner, smoothers: Sequence[Smoother], is_thrifty: bool = False
) -> dict[str, Member]:
    """Return kernel ridge fits on each of the learner's views; of a long table, on the best.

    If thrifty, a long table gets only the fits that earned a share on the trial's rows.
    """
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

    kept = {name: np.flatnonzero((shares[name] > 0) | (not is_thrifty)) for name in best}
    best = [name for name in best if len(kept[name])]

    def on_all_rows(name: str, view: View | None = None) -> tuple[Region | Halves, np.ndarray]:
        z, own = (view or views[name].whole)(sample.rows), [smoothers[i] for i in kept[name]]
        return fit_regions(z, targets, sample.design, own)

    members, fits = {}, list(in_order(on_all_rows, best))
    for name, (regions, held_out) in zip(best, fits, strict=True):
        # A learned view has seen the targets of the trial's rows, and so of their groups.
        if (twins := views[name].without_fold) and sample.design.groups is None:
            held_out[learner.tried] = tried[name][:, kept[name]]
        elif twins:
            refits = in_order(partial(on_all_rows, name), twins)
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
