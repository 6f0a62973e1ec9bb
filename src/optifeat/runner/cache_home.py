"""Letting Snakemake start on a compute node that has no home folder to write in.

It insists on a cache under XDG_CACHE_HOME, so submitted jobs get one in the output folder. Each
step then takes the user's own setting back, for the sake of whatever their methods keep there.
"""

import os
from pathlib import Path

_CACHE_HOME = "XDG_CACHE_HOME"
_USERS_OWN = "OPTIFEAT_USERS_XDG_CACHE_HOME"


def lend_cache_home(folder: Path) -> None:
    os.environ[_USERS_OWN] = os.environ.get(_CACHE_HOME, "")
    os.environ[_CACHE_HOME] = str(folder.absolute())


def restore_cache_home() -> None:
    if (own := os.environ.pop(_USERS_OWN, None)) is not None:
        os.environ.pop(_CACHE_HOME, None)
        if own:
            os.environ[_CACHE_HOME] = own
