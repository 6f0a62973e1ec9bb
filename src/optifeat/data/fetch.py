"""From an entry of a study file to its checked table.

Planning a study imports this module, so pandas and the sources are imported on use.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from optifeat.data.sources.mirrors import warn_of_missing_mirrors
from optifeat.data.sources.openml import suite_members
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

if TYPE_CHECKING:
    from optifeat.data.table import Table

__all__ = ["fetch_table", "suite_members"]


def fetch_table(spec: DataSpec, mirrors: Sequence[Path], progress: Callable[[str], None]) -> Table:
    """Load a data set from a mirror, the cache or the network, in that order, and check it."""
    from optifeat.data.assemble import assemble
    from optifeat.data.sources import builtin, files, openml, proben1, talent, uci, uci121

    if spec.openml_suite is not None:
        raise InputError(
            f"OpenML suite {spec.openml_suite} is many data sets. Fetch each by its `openml` id."
        )
    if spec.source not in ("builtin", "path"):
        warn_of_missing_mirrors(mirrors, progress)
    loaders = {
        "builtin": builtin.load,
        "openml": openml.load,
        "openml_task": openml.load_task,
        "uci": uci.load,
        "uci121": uci121.load,
        "talent": talent.load,
        "proben1": proben1.load,
        "url": files.load_url,
        "path": files.load_path,
    }
    return assemble(loaders[spec.source](spec, mirrors, progress), spec)
