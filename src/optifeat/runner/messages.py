"""Lines meant for the user, marked so that they stand out from Snakemake's own output."""

import sys
from pathlib import Path

from optifeat.errors import is_full_disk

PREFIX = "optifeat: "
ERROR_PREFIX = f"{PREFIX}error: "
NOTICE_PREFIX = f"{PREFIX}note: "  # for what the library logs during a fit
BAD_INPUT = 2  # exit code
# Set by a command that gives the verdict itself, also when no job has to run.
NO_SUMMARY_VARIABLE = "OPTIFEAT_NO_SUMMARY"


def say(text: str, prefix: str = PREFIX) -> None:
    # One write, so that the lines of parallel jobs do not mix.
    sys.stderr.write("".join(f"{prefix}{line}\n" for line in text.splitlines()))
    sys.stderr.flush()


def complain(error: Exception) -> None:
    text = str(error)
    if is_full_disk(error):
        text = "The disk is full. Free some space, and run the same command again."
    elif isinstance(error, OSError) and isinstance(error.filename, str | Path):
        path = Path(error.filename).absolute()
        place = f"write in {path.parent}" if path.suffix == ".partial" else f"use {path}"
        text = f"Cannot {place}: {error.strerror}."
    say(text, ERROR_PREFIX)
