"""From an entry of a study file to its checked table.

Planning a study imports this module, so pandas and the sources are imported on use.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from optifeat.data.sources.mirrors import warn_of_absent
from optifeat.data.sources.suites import suite_members
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

if TYPE_CHECKING:
    from optifeat.data.table import Table

__all__ = ["fetch_table", "suite_members"]


def fetch_table(spec: DataSpec, mirrors: Sequence[Path], progress: Callable[[str], None]) -> Table:
    """Load a data set from a mirror, the cache or the network, in that order, and check it."""
    from optifeat.data.assemble import assemble

    if spec.openml_suite is not None:
        raise InputError(
            f"OpenML suite {spec.openml_suite} is many data sets. Fetch each by its `openml` id."
        )
    if spec.source not in ("builtin", "path"):
        warn_of_absent(mirrors, progress)
    raw = importlib.import_module(f"optifeat.data.sources.{spec.source}").load(
        spec, mirrors, progress
    )
    try:
        return assemble(raw, spec)
    except InputError as error:
        raise InputError(f"{raw.origin['source']}: {error}") from None
