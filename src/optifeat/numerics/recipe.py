"""Which members AutoTransform's blend tries for each kind of target, and in what order."""

from collections.abc import Mapping, Set
from functools import partial
from typing import NamedTuple

import numpy as np

from optifeat.numerics.blend import Blend, Member, mixed
from optifeat.numerics.boosting import boosting
from optifeat.numerics.forest import Forest
from optifeat.numerics.kernel_members import kernel_members, sharpened
from optifeat.numerics.kernel_ridge import Smoother
from optifeat.numerics.ladder import Ladder, climbed
from optifeat.numerics.logistic import logistic
from optifeat.numerics.network import Binned, Plan, Whitened, bent, networks
from optifeat.numerics.predictors import Chain
from optifeat.numerics.progress import note_progress
from optifeat.numerics.ridge import ridge
from optifeat.numerics.sampling import Sample, contrasts
from optifeat.numerics.views import View, ViewLearner

# Their time and size grow with the rows, while the other members catch up with them.
_MOST_FOREST_ROWS, _MOST_KERNEL_ROWS = 10_000, 50_000
_ROWS_FOR_BOTH_KINDS_OF_TREE = 500  # On fewer, boosting adds nothing to a forest.
_FEW_VALUES = 12  # as of a rating
_ROWS_FOR_LARGE_NETWORKS = 2000
_MOST_ROWS_FOR_A_NARROW_ONE = 8000  # On more, it is too weak to show what a wide one would add.

# A number may be almost free of noise, which calls for lighter ridges.
LIGHT_SMOOTHERS = Smoother(1, 4.0, 0.003), Smoother(2, 2.0, 0.003), Smoother(2, 2.0, 1.0)


def _plans_for_classes(n_rows: int) -> list[Plan]:
    if n_rows < _ROWS_FOR_LARGE_NETWORKS:
        n_epochs = int(np.clip(n_rows // 25, 18, 40))
        return [Plan((48, 24), n_epochs, 10**6, max(n_rows // 10, 32), 0.025, 0.2)]
    narrow = [Plan((64, 64), 40, 10**6, 128, 0.02, 0.3)]
    return [
        *(narrow if n_rows <= _MOST_ROWS_FOR_A_NARROW_ONE else []),
        Plan((128, 128, 128), 60, 1_500_000, 256, 0.02, 0.3),
        Plan((256, 256, 256), 60, 1_500_000, 256, 0.015, 0.4),
    ]


def _plans_for_numbers(n_rows: int) -> list[Plan]:
    """On few rows a network is trained too briefly to need the heavy decay."""
    n_epochs, batch_size = min(n_rows // 8, 130), int(np.clip(n_rows // 8, 32, 128))
    decays = (0.04, 0.16) if n_rows > 1000 else (0.04,)
    return [Plan((64, 32, 32, 32), n_epochs, 850_000, batch_size, 0.02, one) for one in decays]


class Recipe(NamedTuple):
    smoothers: tuple[Smoother, ...]
    linear: Ladder
    networks: Mapping[str, Ladder]


_BOOSTING = Ladder(boosting, least_gain=0.001)
_FOR_CLASSES = Recipe(
    (Smoother(1, 1.0, 0.03), Smoother(2, 1.0, 0.03)),
    Ladder(logistic, least_gain=0.001),
    {
        name: Ladder(partial(networks, encoder, _plans_for_classes), 0.12, least_help=0.015)
        for name, encoder in (("network", Whitened.of), ("bins", Binned.of))
    },
)
_FOR_NUMBERS = Recipe(
    LIGHT_SMOOTHERS,
    Ladder(ridge),
    {"network": Ladder(partial(networks, lambda _: bent, _plans_for_numbers))},
)


def blended(
    sample: Sample, learner: ViewLearner, parts: Set[str], random: np.random.Generator
) -> tuple[Blend, np.ndarray]:
    """Return the blend of the members that `parts` allow, and its held-out scores of the rows."""
    is_classes, effect, n_rows = sample.values is None, learner.design_effect, len(sample.rows)
    recipe = _FOR_CLASSES if is_classes else _FOR_NUMBERS
    members: dict[str, Member] = {}

    def so_far() -> np.ndarray | None:
        return mixed(members, sample, effect)[1] if members else None

    def climb(ladders: Mapping[str, Ladder]) -> None:
        for name, ladder in ladders.items():
            if name in parts and learner.folds:
                note_progress(name)
                if member := climbed(ladder, sample, so_far(), random):
                    members[name] = member

    climb({"linear": recipe.linear})
    can_vote = sample.values is None or len(np.unique(sample.values)) <= _FEW_VALUES
    has_forest = "forest" in parts and can_vote and n_rows <= _MOST_FOREST_ROWS
    if n_rows > _ROWS_FOR_BOTH_KINDS_OF_TREE or not has_forest:
        climb({"boosting": _BOOSTING})
    if n_rows <= _MOST_KERNEL_ROWS or not members:
        for name, member in kernel_members(sample, learner, recipe.smoothers, so_far()).items():
            members[name] = sharpened(member, sample, effect) if is_classes else member
    if has_forest:
        note_progress("forest")
        members["forest"] = forest_member(sample, random)
    climb(recipe.networks)
    blend, scores = Blend.of(members, sample, effect)
    if not is_classes and "nearby" in parts:
        return blend.with_nearby(scores, sample, learner.importances, random)
    return blend, scores


def forest_member(sample: Sample, random: np.random.Generator) -> Member:
    """Vote among the classes, or among a number's few values."""
    if sample.values is None:
        labels, shares = sample.labels, sample.design.shares(sample.labels)
        to_targets = View(shares, contrasts(len(shares)).T)
    else:
        values, labels = np.unique(sample.targets()[:, 0], return_inverse=True)
        to_targets = View(np.zeros(len(values)), values[:, None])
    forest = Forest(sample.rows, labels, sample.design, random)
    return Member(
        to_targets(forest.held_out)[:, None],
        lambda share: Chain(forest, to_targets.times(share)),
    )
