"""Models that an earlier release pickled, brought to today's shape as they load.

Users load them with plain pickle or joblib, which import a class by its old path and hand it its
old attributes. `import optifeat` therefore installs an import hook. It answers for the paths in
`MOVED`, and gives each class in `STATES` a `__setstate__` that passes the attributes through its
function first. Every program loads this module, so other imports wait until they are needed.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

State = dict[str, Any]
Upgrade = Callable[[State], State]


def lacking(**values: Any) -> Upgrade:
    """Give old pickles the attributes that were added since, with the values that they implied."""
    return lambda state: values | state


class _Retired:
    """Holds the attributes of a class that is gone, until their owner is upgraded."""


class _OldView:
    def __new__(cls, stretch: Any, centre: Any, matrix: Any, columns: Any = slice(None)) -> Any:
        from optifeat.numerics.predictors import Chain
        from optifeat.numerics.views import View

        view = View(centre, matrix, columns)
        # The first release stretched each column before some views.
        return view if stretch is None else Chain(partial(stretch[0].apply, stretch[1]), view)


class _SideBySide(list):
    """The first release's geometry: columns whose squared distances are the mean of the views'."""

    def __call__(self, rows: Any) -> Any:
        import numpy as np

        return np.hstack([view(rows) for view in self]) / np.sqrt(len(self))


def _auto_transform(state: State) -> State:
    """Its class scores held kernel fits by the name of their view, and perhaps a forest."""
    state = lacking(task="auto", drop_wild=True, _frames=None, _margin=None)(state)
    if "_views" not in state:
        return state
    import numpy as np
    from scipy.linalg import helmert

    from optifeat.numerics.blend import Blend, Posteriors
    from optifeat.numerics.kernel_ridge import Region
    from optifeat.numerics.predictors import Chain
    from optifeat.numerics.views import View

    views, scores = state.pop("_views"), state.pop("_scores")
    geometry = _SideBySide(views.named[name] for name in views.geometric)
    state["_geometry"] = geometry[0] if len(geometry) == 1 else geometry
    # Its fingerprints of the training rows were of another kind. Pictures refit instead.
    state |= {"_blend": None, "_posteriors": None, "_held_out": None}
    if scores is not None:
        shares, zero = scores._shares, np.zeros(len(scores._shares) - 1)
        if hasattr(scores, "centres"):  # the first release
            scores.cells = {k: Region(z, scores.terms[k], zero) for k, z in scores.centres.items()}
        predictors: Any = {
            name: Chain(views.named[name], fit) for name, fit in scores.cells.items()
        }
        if getattr(scores, "forest", None):
            matrix = scores.forest_weight * helmert(len(shares)).T
            predictors["forest"] = Chain(scores.forest, View(shares, matrix))
        state["_blend"] = Blend(predictors, scores.explained)
        if state["n_components_"] < len(zero):
            state["_posteriors"] = Posteriors(shares, scores._sharpness)
    added = {"task_": "classification", "_bend": None}
    return {"_columns": slice(None)} | added | state


def _without_stretch(state: State) -> State:
    """The part "stretch" is gone from the recipe, so there is no need to omit it."""
    omitted = [state["omit"]] if isinstance(state["omit"], str) else state["omit"]
    if "stretch" in omitted:
        state["omit"] = [part for part in omitted if part != "stretch"]
    return _auto_transform(state)


class _Fields(tuple[Any, ...]):
    """Stands in for a named tuple that is gone."""

    def __new__(cls, *fields: Any) -> "_Fields":
        return super().__new__(cls, fields)


def _preprocessor(state: State) -> State:
    """Turn `Preprocessor` into `TablePreprocessor`. It warned where that stops, and still does."""
    if "reader" in state:
        return state
    from optifeat.data.columns import MISSING_TO_PANDAS, Categories, Numbers
    from optifeat.data.context import ReadingSettings
    from optifeat.data.reader import TableReader
    from optifeat.data.training_range import Span, TrainingRange, Vocabulary

    columns: dict[str, Any] = {}
    ranges: dict[str, Any] = {}
    # Without `columns`, it took categories as they were written, and knew no ranges.
    for name in state.get("feature_names_in_", ()):
        columns[name] = Numbers(as_written=True)
        if name in state["categories_"]:
            columns[name] = Categories(True, seen=tuple(state["categories_"][name].dropna()))
    settings, reader = ReadingSettings(missing=()), None
    if (old := state.pop("columns", None)) is not None:
        for name, (low, high, magnitude, is_whole) in old.spreads.items():
            notation = dict(
                zip(
                    ("unit", "decimal", "thousands_points", "words"),
                    old.notations[name],
                    strict=True,
                )
            )
            columns[name] = Numbers(
                **notation, as_written=True, seen=(low, high), seen_whole=is_whole
            )
            ranges[name] = Span(low, high, magnitude, n_values=100)
        for name, known in old.categories.items():
            na_words = sorted(MISSING_TO_PANDAS.intersection(known))
            columns[name] = Categories(False, na_words, known, old.missing_shares[name] > 0)
            ranges[name] = Vocabulary(known, novelty=0)
        settings = ReadingSettings(missing=old.missing, decimal=old.decimal)
        reader = TableReader({name: columns[name] for name in old.names}, settings)
    state |= ReadingSettings()._asdict() | {"allow_shift": True, "reader": reader}
    if "encoding_" in state:
        fitted = TableReader({n: columns[n] for n in state["feature_names_in_"]}, settings)
        state |= {"reader_": fitted, "range_": TrainingRange(ranges, ()), "actions_": []}
    return state


def _encoding(state: State) -> State:
    return {"_parts": {}, "is_pooled": [False] * len(state["_seen"])} | {
        name: value for name, value in state.items() if name != "width"
    }


# From a class's old path to today's.
MOVED: dict[str, str] = {
    "optifeat.estimators.auto_views.View": "optifeat.upgrade.models._OldView",
    "optifeat.estimators.auto_views.Views": "optifeat.upgrade.models._Retired",
    "optifeat.estimators.local_grid.LocalGrid": "optifeat.estimators.isonlfs.LocalGrid",
    "optifeat.families.invertible.InvertibleLinear": "optifeat.families.stretch.InvertibleLinear",
    "optifeat.families.scaling.Scaling": "optifeat.families.stretch.Scaling",
    "optifeat.numerics.class_scores.ClassScores": "optifeat.upgrade.models._Retired",
    "optifeat.numerics.class_scores.Term": "optifeat.numerics.kernel_ridge.Expansion",
    "optifeat.numerics.convolution.Windows": "optifeat.families.convolution.Patches",
    "optifeat.numerics.gram.Kernel": "optifeat.numerics.svm.Kernel",
    "optifeat.numerics.kernel_cells.Cell": "optifeat.numerics.kernel_ridge.Region",
    "optifeat.numerics.kernel_cells.Halves": "optifeat.numerics.kernel_ridge.Halves",
    "optifeat.numerics.kernel_cells.Term": "optifeat.numerics.kernel_ridge.Expansion",
    "optifeat.data.table.Notation": "optifeat.upgrade.models._Fields",
    "optifeat.data.training_columns.Spread": "optifeat.upgrade.models._Fields",
    "optifeat.data.training_columns.TrainingColumns": "types.SimpleNamespace",
    "optifeat.study.evaluation.preprocessing.Encoding": "optifeat.data.encoding.Encoding",
    "optifeat.study.preprocessing.Encoding": "optifeat.data.encoding.Encoding",
    "optifeat.study.preprocessor.Preprocessor": "optifeat.data.preprocessor.TablePreprocessor",
}

# By today's path, and for subclasses too. Today's pickles pass through, and must stay as they are.
STATES: dict[str, Upgrade] = {
    "optifeat.estimators.knn.KNN": lacking(cv=None, calibrate=False, vote_scorer=None, _mix=None),
    "optifeat.estimators.auto.AutoTransform": _without_stretch,
    "optifeat.estimators.base.WeightedTransform": lacking(class_weight=None),
    "optifeat.estimators.isonlfs.ISONLFS": lacking(equalize=True),
    "optifeat.estimators.isonlfs.LocalGrid": lacking(groups=None),
    "optifeat.estimators.lda.LDA": lacking(scale_outputs=True, standardize=True),
    "optifeat.estimators.minimum_risk.MinimumRiskClassifier": lacking(solver="lbfgs"),
    "optifeat.estimators.mmi.MMI": lacking(batch_size=None),
    "optifeat.estimators.mtr.MTR": lacking(init="lda", solver="lbfgs"),
    "optifeat.estimators.spca.SPCA": lacking(
        task="auto", window=2, limit_focus=True, leave_out=True, scale_outputs=True
    ),
    "optifeat.peers.pls.PLS": lacking(task="auto"),
    "optifeat.families.grid.Grid": lacking(equalize=True),
    "optifeat.data.encoding.Encoding": _encoding,
    "optifeat.data.preprocessor.TablePreprocessor": _preprocessor,
}


def install() -> None:
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith("optifeat."):
            return None
        spec: Any = PathFinder.find_spec(name, path)
        if spec and (_names_in(name, MOVED) or _names_in(name, STATES)):
            spec.loader = _Loader(spec.loader)
        elif not spec and any(old.startswith(f"{name}.") for old in MOVED):
            stand_in: Any = _Loader(None)
            spec = ModuleSpec(name, stand_in, is_package=True)
        return spec


class _Loader:
    """Runs the module's own loader, unless the module is gone, and then adds to it."""

    def __init__(self, own: Any) -> None:
        self._own = own

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        if self._own:
            module.__loader__ = module.__spec__.loader = self._own
            self._own.exec_module(module)
        for name, upgrade in _names_in(module.__name__, STATES).items():
            _upgrade_on_load(getattr(module, name), upgrade)
        if moved := _names_in(module.__name__, MOVED):
            _forward(module, moved)


def _names_in(module: str, by_path: dict[str, Any]) -> dict[str, Any]:
    split = ((path.rpartition("."), value) for path, value in by_path.items())
    return {name: value for (own, _, name), value in split if own == module}


def _forward(module: Any, moved: dict[str, str]) -> None:
    own = vars(module).get("__getattr__")

    def find(name: str) -> Any:
        if name in moved:
            return resolve_name(moved[name])
        if own:
            return own(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    module.__getattr__ = find


def _upgrade_on_load(kind: Any, upgrade: Upgrade) -> None:
    own = vars(kind).get("__setstate__")

    def __setstate__(self: Any, state: State) -> None:
        state = upgrade(state)
        if own:
            own(self, state)
        elif inherited := getattr(super(kind, self), "__setstate__", None):
            inherited(state)
        else:
            vars(self).update(state)

    kind.__setstate__ = __setstate__
