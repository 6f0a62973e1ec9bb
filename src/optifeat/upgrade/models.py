"""Models that an earlier release pickled, brought to today's shape as they load.

Users load them with plain pickle or joblib, which import a class by its old path and hand it its
old attributes. `import optifeat` therefore installs an import hook. It answers for the paths in
`MOVED`, and gives each class in `STATES` a `__setstate__` that passes the attributes through its
function first. Every program loads this module, so other imports wait until they are needed.
"""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

State = dict[str, Any]
Upgrade = Callable[[State], State]


def lacking(**values: Any) -> Upgrade:
    """Give old pickles the attributes that were added since, with the values that they implied."""
    return lambda state: values | state


# From a class's old path to today's.
MOVED: dict[str, str] = {
    "optifeat.study.preprocessing.Encoding": "optifeat.study.evaluation.preprocessing.Encoding",
}

# By today's path, and for subclasses too. Today's pickles pass through, and must stay as they are.
STATES: dict[str, Upgrade] = {
    "optifeat.estimators.knn.KNN": lacking(cv=None, calibrate=False, vote_scorer=None, _mix=None),
    "optifeat.study.evaluation.preprocessing.Encoding": lacking(is_pooled=()),
    "optifeat.study.preprocessor.Preprocessor": lacking(columns=None),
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
