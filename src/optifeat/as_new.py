"""Where a transform puts its training rows when it has not seen them.

A supervised transform parts the rows that it learned from even if their labels are noise. So each
is placed by a refit without it, and the refits are laid over the model by their own training rows,
which keeps a row's label out of its place.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import orthogonal_procrustes
from scipy.sparse import csr_array, issparse
from scipy.spatial import KDTree
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, gen_batches, get_tags  # All three are documented.
from sklearn.utils.validation import has_fit_parameter

from optifeat.errors import InputError
from optifeat.numerics.groups import joined_groups

_FOLDS = 5
_WIDTH = 2
_FEW_DISTINCT_ROWS = 50
_NEIGHBOURS = 5
_COINCIDENCES = 0.1  # the share of new rows that may equal training rows
_UNSUPERVISED = tuple(
    f"sklearn.{name}"
    for name in ("preprocessing", "impute", "decomposition", "compose", "pipeline")
)
_CLEARLY = 3  # standard errors
_VALUES_PER_BATCH = 2**20


class TrainingRows(NamedTuple):
    """What our estimators keep, to know their training rows again and to refit as they were."""

    fingerprints: np.ndarray
    arguments: dict[str, np.ndarray]  # of `fit`, with a value for each row


def fingerprints(rows: Any) -> np.ndarray:
    """Return a number for each row, dense or sparse, which rows equal in float32 share."""
    factors = np.random.RandomState(0).randint(2**63, size=rows.shape[1], dtype=np.uint64) * 2 + 1

    def bits(values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return (values.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)

    if issparse(rows):
        return csr_array((bits(rows.data), rows.indices, rows.indptr), rows.shape) @ factors
    batches = gen_batches(len(rows), max(_VALUES_PER_BATCH // rows.shape[1], 1))
    return np.concatenate([bits(rows[batch]) @ factors for batch in batches])


def find_rows(wanted: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return each wanted fingerprint's first position among the known ones, or -1."""
    if np.array_equal(wanted, known):
        return np.arange(len(known))  # Equal rows may differ in their groups and weights.
    distinct, firsts = np.unique(known, return_index=True)
    return np.append(firsts, -1)[pd.Index(distinct).get_indexer(wanted)]


def transform_as_new(model: Any, X: Any) -> Any:
    """Transform X. If the last step cross-fits, its training rows get those outputs."""
    *earlier, last = transform_steps(model)
    if not hasattr(last, "_transform_as_new"):
        return model.transform(X)
    return last._transform_as_new(through(earlier, X))


def transform_steps(model: Any) -> list[Any]:
    """Return the model's steps, without a last one that only predicts."""
    if not isinstance(model, Pipeline):
        return [model] if hasattr(model, "transform") else []
    return [inner for _, step in model.steps for inner in transform_steps(step)]


def through(steps: list[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return X


def picture(
    steps: list[Any],
    X: Any,
    y: Any,
    labels: np.ndarray,
    groups: np.ndarray | None,
    training: bool | None,
) -> np.ndarray:
    """Return the first two outputs of each row, from a fit that saw neither it nor its group.

    `labels` number the classes of y, or slices of its range. `training` says whether the steps were
    fitted to these rows, if that is known.
    """
    own = _first_outputs(steps, X)
    if training is False:
        return own
    places, arguments = _recognised(steps, X)
    seen = np.ones(len(own), bool) if training or places is None else places >= 0
    if not seen.any():
        return own
    if groups is None and places is not None and _is_cross_fitted(steps):
        return np.asarray(steps[-1]._transform_as_new(through(steps[:-1], X)))[:, :_WIDTH]

    # Only the rows that were recognised have the groups and the weights that `fit` was given.
    used = np.flatnonzero(seen) if arguments else np.arange(len(own))
    if arguments:
        arguments = {name: values[places][used] for name, values in arguments.items()}
    if groups is not None:
        arguments["groups"] = groups[used]
    refits = _Refits(steps, _safe_indexing(X, used), y[used], labels[used], arguments)
    shown = own.copy()
    shown[used] = refits.held_out(own[used])
    if places is None and not training and not refits.reproduce(own):
        if not _parts_more_clearly(own, shown, labels):
            return own
        warnings.warn(
            "The model parts these rows more clearly than refits without them do, so it may have "
            "learned from them, and the refits are shown. For new rows, pass training=False.",
            stacklevel=3,
        )
    return np.where(seen[:, None], shown, own)


def _first_outputs(steps: list[Any], X: Any) -> np.ndarray:
    outputs = through(steps, X)
    outputs = csr_array(outputs)[:, :_WIDTH].toarray() if issparse(outputs) else np.asarray(outputs)
    return outputs[:, :_WIDTH].astype(float)


def _recognised(steps: list[Any], X: Any) -> tuple[np.ndarray | None, dict[str, np.ndarray]]:
    """Return each row's position among the training rows, or -1, if one of our steps can tell."""
    for place, step in enumerate(steps):
        if known := getattr(step, "_training_rows", None):
            rows = step._new_rows(through(steps[:place], X))
            places = find_rows(fingerprints(rows), known.fingerprints)
            if np.sum(places >= 0) < _COINCIDENCES * min(len(places), len(known.fingerprints)):
                places[:] = -1
            # A step such as TargetEncoder hands on other values in `fit` than it does later.
            if (places >= 0).any() or all(map(_ignores_targets, steps[:place])):
                return places, dict(known.arguments)
    return None, {}


def _is_cross_fitted(steps: list[Any]) -> bool:
    *earlier, last = steps
    return getattr(last, "_holds_every_row_out", False) and all(map(_ignores_targets, earlier))


def _ignores_targets(step: Any) -> bool:
    """Tags alone cannot tell: SelectKBest requires no target, and yet learns from one."""
    within = [one for one in step.get_params().values() if hasattr(one, "fit")]
    return all(
        type(part).__module__.startswith(_UNSUPERVISED) and not get_tags(part).target_tags.required
        for part in (step, *within)
    )


class _Refits(NamedTuple):
    steps: list[Any]
    X: Any
    y: np.ndarray
    labels: np.ndarray
    arguments: dict[str, np.ndarray]

    def held_out(self, own: np.ndarray) -> np.ndarray:
        """Return each row's outputs under the refit without its fold, in the frame of `own`."""
        placed, folds = np.empty(own.shape), self._folds()
        for fold in np.unique(folds):
            outputs = _first_outputs(self._fitted(np.flatnonzero(folds != fold)), self.X)
            placed[folds == fold] = laid_over(outputs, own, self.labels, folds != fold)
        return placed

    def reproduce(self, own: np.ndarray) -> bool:
        """Tell whether a fit to all these rows gives the model's outputs, but for a rotation."""
        outputs = _first_outputs(self._fitted(np.arange(len(own))), self.X)
        inputs = np.column_stack([outputs, np.ones(len(own))])
        residuals = own - inputs @ np.linalg.lstsq(inputs, own)[0]
        is_free = np.shape(self.X)[1] <= own.shape[1]  # Any two linear maps then agree so.
        errors = np.abs(own - outputs if is_free and own.shape == outputs.shape else residuals)
        return bool(errors.max() <= 1e-4 * own.std(axis=0).max())

    def _folds(self) -> np.ndarray:
        """Deal each class in turn to the folds. A group, and a row's copies, stay together."""
        units = joined_groups(_copies(self.X), self.arguments.get("groups", np.arange(len(self.y))))
        classes = self.labels[np.unique(units, return_index=True)[1]]
        order = np.lexsort((np.random.default_rng(0).random(len(classes)), classes))
        return (order.argsort() % _FOLDS)[units]

    def _fitted(self, rows: np.ndarray) -> list[Any]:
        """Fewer rows or classes may allow fewer outputs, and a picture needs only two."""
        pipeline = Pipeline([(f"step{place}", clone(one)) for place, one in enumerate(self.steps)])
        arguments = {
            f"{name}__{key}": values[rows]
            for name, step in pipeline.steps
            for key, values in self.arguments.items()
            if has_fit_parameter(step, key) and (key == "groups" or hasattr(step, "_new_rows"))
        }
        width = getattr(pipeline[-1], "n_components", None)
        fewer = [one for one in (_WIDTH, 1) if isinstance(width, int) and one < width]
        with (
            warnings.catch_warnings(action="ignore"),
            config_context(enable_metadata_routing=False),
        ):
            while True:
                try:
                    pipeline.fit(_safe_indexing(self.X, rows), self.y[rows], **arguments)
                    return [step for _, step in pipeline.steps]
                except ValueError as error:
                    if not fewer:
                        raise InputError(
                            "A picture places training rows by refits without them, and one to "
                            f"{len(rows)} rows failed: {error} If the rows are new, pass "
                            "training=False."
                        ) from error
                    pipeline[-1].set_params(n_components=fewer.pop(0))


def _copies(X: Any) -> np.ndarray:
    """Number the rows so that copies share a number, unless few columns leave few rows possible."""
    if issparse(X):
        hashes = fingerprints(csr_array(X))
    elif (values := np.asarray(X)).dtype.kind in "biuf":
        hashes = fingerprints(values - values[0].astype(float))
    else:
        hashes = pd.util.hash_pandas_object(pd.DataFrame(values).astype(str), index=False)
    distinct, codes = np.unique(hashes, return_inverse=True)
    return np.arange(len(codes)) if np.shape(X)[1] <= len(distinct) < _FEW_DISTINCT_ROWS else codes


def laid_over(
    outputs: np.ndarray, own: np.ndarray, labels: np.ndarray, trained: np.ndarray
) -> np.ndarray:
    """Return a refit's outputs of the rows that it did not see, in the frame of the model's.

    Only rows that both have seen say how the frames lie. A least-squares map would shrink whatever
    the two do not share, so they are matched in spread, and turned.
    """
    outputs = np.pad(outputs, [(0, 0), (0, max(own.shape[1] - outputs.shape[1], 0))])
    outputs = outputs[:, : own.shape[1]] - outputs[trained, : own.shape[1]].mean(axis=0)
    centre = own[trained].mean(axis=0)
    goal = own[trained] - centre
    white, root = outputs @ np.linalg.pinv(_root(outputs[trained])), _root(goal)
    turn = orthogonal_procrustes(white[trained], goal @ np.linalg.pinv(root))[0]
    placed = white @ turn @ root
    # A non-linear layout may put the classes anywhere, so a row moves with its neighbours' classes.
    shifts = pd.DataFrame(goal - placed[trained]).groupby(labels[trained]).transform("mean")
    ranks = range(1, min(_NEIGHBOURS, len(goal)) + 1)
    near = KDTree(placed[trained]).query(placed[~trained], ranks)[1]
    return centre + placed[~trained] + shifts.to_numpy()[near].mean(axis=1)


def _root(centred: np.ndarray) -> np.ndarray:
    """Return the root of the covariance, with a floor for directions that training flattened."""
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    return axes * np.sqrt(np.maximum(variances, 1e-6 * variances.max())) @ axes.T


def _parts_more_clearly(first: np.ndarray, second: np.ndarray, labels: np.ndarray) -> bool:
    """Tell whether rows lie among their own class more in one picture, beyond chance."""

    def among_their_own(outputs: np.ndarray) -> np.ndarray:
        ranks = range(2, min(_NEIGHBOURS + 1, len(labels)) + 1)
        return (labels[KDTree(outputs).query(outputs, ranks)[1]] == labels[:, None]).mean(axis=1)

    gains = among_their_own(first) - among_their_own(second)
    return bool(gains.mean() > _CLEARLY * gains.std() / np.sqrt(len(gains)))
