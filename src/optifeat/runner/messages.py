"""Lines meant for the user, marked so that they stand out from Snakemake's own output."""

import sys

PREFIX = "optifeat: "
ERROR_PREFIX = f"{PREFIX}error: "
BAD_INPUT = 2  # exit code
# Set by a command that gives the verdict itself, also when no job has to run.
NO_SUMMARY_VARIABLE = "OPTIFEAT_NO_SUMMARY"


def say(text: str, prefix: str = PREFIX) -> None:
    # One write, so that the lines of parallel jobs do not mix.
    sys.stderr.write("".join(f"{prefix}{line}\n" for line in text.splitlines()))
    sys.stderr.flush()


def complain(error: Exception) -> None:
    say(str(error), ERROR_PREFIX)
