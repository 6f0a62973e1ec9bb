"""What each job asks of the scheduler, and how that grows when it is tried again."""

import math
import re
from dataclasses import dataclass
from typing import Any

from optifeat.files import slug
from optifeat.runner.costs import IDLE_MB, TIME_MARGIN
from optifeat.study.config.model import Study
from optifeat.study.task import Job

RETRIES = 2
# A job gives up on a dimension after this many timeouts in a row, once they add up to this long.
GIVE_UP_TIMEOUTS = 3
GIVE_UP_SECONDS = 600
_MOST_HANGING_SECONDS = 5400


def grown(amount: float, attempt: int) -> int:
    return math.ceil(amount * 2 ** (attempt - 1))


def fit_mem_mb(jobs: list[Job], attempt: int) -> int:
    """The last try is granted more than a fit may use, so that our limit acts first."""
    last_resort = jobs[0].budget.fit_mem_mb_limit * 1.1 + IDLE_MB if attempt > RETRIES else 0
    return max(grown(max(job.budget.mem_mb for job in jobs), attempt), math.ceil(last_resort))


def fit_runtime(jobs: list[Job], attempt: int) -> int:
    """The last try is granted the minutes that hanging fits cost before they are given up."""
    *shorter, longest = sorted((job.budget for job in jobs), key=lambda budget: budget.seconds)
    minutes = longest.runtime + TIME_MARGIN * sum(budget.seconds for budget in shorter) / 60
    limit = longest.fit_seconds_limit
    hanging = limit * sum(len(job.cells()) for job in jobs) if attempt > RETRIES else 0
    # A partition refuses a job that asks for too long. Stored timeouts are not waited for twice.
    hanging = min(hanging, max(GIVE_UP_TIMEOUTS * limit, _MOST_HANGING_SECONDS))
    return grown(minutes, attempt) + math.ceil(hanging / 60)


@dataclass(frozen=True)
class Placement:
    """One fit rule. A partition or a GPU needs its own, or it would hide the user's defaults."""

    rule: str
    batch_pattern: str
    resources: dict[str, Any]


def placements(study: Study) -> list[Placement]:
    methods_by_place: dict[tuple[str | None, int], list[str]] = {}
    for name, method in study.methods.items():
        place = method.resources.partition, method.resources.gpu
        methods_by_place.setdefault(place, []).append(slug(name))
    return [
        Placement(
            f"fit_{methods[0].replace('-', '_')}" if partition or gpu else "fit",
            f"(?:{'|'.join(map(re.escape, methods))})/[^/]+",
            # Executors name a partition differently, and ignore the names of others.
            ({"partition": partition, "slurm_partition": partition} if partition else {})
            | ({"gpu": gpu} if gpu else {}),
        )
        for (partition, gpu), methods in methods_by_place.items()
    ]
