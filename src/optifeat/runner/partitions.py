"""The most memory and time that a Slurm partition grants to one job."""

import json
import math
import os
import subprocess
from typing import NamedTuple

# Set on the submitting host, from where the jobs inherit it.
_VARIABLE = "OPTIFEAT_PARTITIONS"
_DEFAULT = ""


class Ceiling(NamedTuple):
    mem_mb: float = math.inf
    minutes: float = math.inf


def ask_slurm(default: str | None) -> None:
    """Look the partitions up, once. `default` is the one that the user gave to all jobs."""
    if _VARIABLE in os.environ:
        return
    nodes: dict[str, float] = {}
    for line in _lines("sinfo", "--noheader", "--exact", "--format=%R %m"):
        name, memory = line.split()
        nodes[name] = max(nodes.get(name, 0), _number(memory))
    found = {}
    for line in _lines("scontrol", "--oneliner", "show", "partition"):
        about = dict(field.partition("=")[::2] for field in line.split())
        name = about["PartitionName"]
        most_mb = min(nodes.get(name, math.inf), _number(about.get("MaxMemPerNode", "")))
        found[name] = Ceiling(most_mb, _minutes(about["MaxTime"]))
        if about.get("Default") == "YES":
            found[_DEFAULT] = found[name]
    found[_DEFAULT] = _lowest(found, default or _DEFAULT)
    os.environ[_VARIABLE] = json.dumps(found)


def ceiling_of(partition: str | None) -> Ceiling:
    """Off Slurm there is none."""
    known = json.loads(os.environ.get(_VARIABLE, "{}"))
    return _lowest({name: Ceiling(*one) for name, one in known.items()}, partition or _DEFAULT)


def _lowest(known: dict[str, Ceiling], names: str) -> Ceiling:
    """A job that lists several partitions may have to suit them all."""
    listed = [known.get(name, Ceiling()) for name in names.split(",")]
    return Ceiling(*map(min, zip(*listed, strict=True)))


def _lines(*command: str) -> list[str]:
    """If Slurm does not answer, submitting will say why."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    return done.stdout.splitlines()


def _number(text: str) -> float:
    return int(text) if text.isdecimal() and int(text) else math.inf


def _minutes(text: str) -> float:
    """Read UNLIMITED, or [days-]hours:minutes:seconds."""
    if ":" not in text:
        return math.inf
    days, _, clock = text.rpartition("-")
    hours, minutes, _ = map(int, clock.split(":"))
    return 60 * (24 * int(days or 0) + hours) + minutes
