"""The blend's kernel ridge fits, on each view of the rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from optifeat.numerics.blend import WORTH_JOINING, Member, Posteriors, best_shares, help_of, mixed
from optifeat.numerics.columns import total_spread
from optifeat.numerics.kernel_ridge import (
    Expansion,
    Halves,
    Region,
    Smoother,
    fit_regions,
    fit_ridge,
    short_distances,
)
from optifeat.numerics.predictors import Chain, Predictor
from optifeat.numerics.progress import note_progress
from optifeat.numerics.sampling import Sample, contrasts
from optifeat.numerics.threads import in_order
from optifeat.numerics.views import LearnedView, View, ViewLearner

_VIEWS_OF_A_LONG_TABLE = 2
_ROWS_FOR_A_PROBE, _N_PROBES, _PROBE_ROWS = 10_000, 3, 1500


def sharpened(member: Member, sample: Sample, design_effect: float) -> Member:
    """Mix a member's fits, and turn their timid class scores into those of probabilities."""
    shares, held_out = mixed({"own": member}, sample, design_effect)
    posteriors = Posteriors.likeliest(held_out, sample)
    to_scores = View(posteriors.class_shares, contrasts(len(posteriors.class_shares)).T)

    def mix(share: np.ndarray) -> Predictor:
        return Chain(Chain(member.mix(shares["own"]), posteriors), to_scores.times(share))

    return Member(to_scores(posteriors(held_out))[:, None], mix, member.is_fair)


def held_out_error(sample: Sample, smoother: Smoother) -> float:
    """Return the leave-one-out squared error of one kernel fit to the rows as they are."""
    z, targets = sample.rows / total_spread(sample.rows, sample.design.weights), sample.targets()
    stiffened = smoother.stiffened(sample.design_effect())
    fit = fit_ridge(stiffened, short_distances(z, z), targets, sample.design)
    return float(sample.design.mean(np.square(fit.held_out - targets)).sum())


def kernel_members(
    sample: Sample,
    learner: ViewLearner,
    smoothers: Sequence[Smoother],
    so_far: np.ndarray | None = None,
) -> dict[str, Member]:
    """Return kernel ridge fits on each of the learner's views; of a long table, on the best.

    A long table gets only the fits that earned a share on the trial's rows. On a very long one,
    they must also improve the held-out scores `so_far` in a few of its regions.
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

    kept = {name: np.flatnonzero(shares[name]) for name in best}
    own = {name: [smoothers[i] for i in kept[name]] for name in best}
    best = [name for name in best if own[name]]
    if so_far is not None and len(targets) > _ROWS_FOR_A_PROBE:
        best = [name for name in best if _helps(views[name].whole, own[name], sample, so_far)]

    def on_all_rows(name: str, view: View | None = None) -> tuple[Region | Halves, np.ndarray]:
        z = (view or views[name].whole)(sample.rows)
        return fit_regions(z, targets, sample.design, own[name])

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


def _helps(view: View, smoothers: Sequence[Smoother], sample: Sample, so_far: np.ndarray) -> bool:
    """Fit the rows around a few others, and tell whether that adds to the blend there."""
    z, targets = view(sample.rows), sample.targets()
    anchors = z[np.linspace(0, len(z) - 1, _N_PROBES).astype(int)]
    probes = short_distances(anchors, z).argsort(axis=1, kind="stable")[:, :_PROBE_ROWS]
    values = [
        fit_regions(z[at], targets[at], sample.design.take(at), smoothers)[1] for at in probes
    ]
    rows = probes.ravel()
    return any(
        help_of(one, so_far[rows], targets[rows], sample.design.take(rows)) >= WORTH_JOINING
        for one in np.concatenate(values).swapaxes(0, 1)
    )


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
