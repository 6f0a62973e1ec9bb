"""An estimator's own environment, built from its `requirements` by venv and pip.

It lies in the output folder, which is the one place that compute nodes are sure to see.
"""

import importlib.metadata
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from packaging.requirements import InvalidRequirement, Requirement

from optifeat.errors import InputError
from optifeat.study.digests import digest

_LINES_OF_PIP_SHOWN = 15


def check_requirement(text: str) -> str:
    """Refuse what pip would take for an option or a file, and what a report must not show."""
    try:
        url = Requirement(text).url
    except InvalidRequirement:
        raise InputError(
            f"{text!r} is not a requirement, such as `package==1.2`. Options such as an index "
            "belong in pip's own settings."
        ) from None
    if url is not None:
        parts = urlsplit(url)
        if "file" in parts.scheme or not parts.hostname:
            raise InputError(
                f"{text!r} names a file of this machine. Name the package, and its folder in "
                "PIP_FIND_LINKS; or install it in an environment of your own, and use `python:`."
            )
        if parts.password or (parts.username and "ssh" not in parts.scheme):
            raise InputError("The report would show the login in this address. Put it in .netrc.")
    return text.strip()


def are_installed(requirements: Iterable[str], extra: str = "") -> bool:
    """Whether this Python satisfies them. What came from an address cannot be told by version."""
    for wanted in map(Requirement, requirements):
        if wanted.marker and not wanted.marker.evaluate({"extra": extra}):
            continue
        try:
            found = importlib.metadata.distribution(wanted.name)
        except importlib.metadata.PackageNotFoundError:
            return False
        if wanted.url or not wanted.specifier.contains(found.version, prereleases=True):
            return False
        if not all(are_installed(found.requires or [], name) for name in wanted.extras - {extra}):
            return False
    return True


def installed_versions(requirements: Iterable[str]) -> dict[str, str]:
    names = (Requirement(text).name for text in requirements)
    found = (
        one for name in names for one in islice(importlib.metadata.distributions(name=name), 1)
    )
    return {one.name: one.version for one in found}


def python_for(requirements: list[str], environments: Path) -> Path:
    """Return where their interpreter is, or will be. Equal requirements share it."""
    key = digest(sorted(requirements), sys.implementation.cache_tag, sysconfig.get_platform())
    return environments / key / "bin" / "python"


def build_environment(requirements: list[str], python: Path) -> None:
    """Make `python` exist with the requirements installed, or leave nothing behind.

    The caller keeps other runs out of the folder.
    """
    if python.exists():
        return
    folder = python.parents[1]
    folder.parent.mkdir(parents=True, exist_ok=True)
    # What a killed build left, and an environment whose Python has been removed.
    for stale in [folder, *folder.parent.glob(f"{folder.name}-*")]:
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"{folder.name}-", dir=folder.parent) as scratch:
        # Only a venv's scripts hold its path, and none of them is run.
        venv.create(built := Path(scratch, "environment"), symlinks=True)
        _install([*requirements, "numpy"], built)
        built.rename(folder)


def _install(requirements: list[str], environment: Path) -> None:
    pip = [sys.executable, "-P", "-m", "pip", "--python", str(environment), "install"]
    done = subprocess.run(
        [*pip, "--no-input", "--no-user", "--disable-pip-version-check", "--", *requirements],
        # pip would take what is on the caller's import path to be installed already.
        env={key: value for key, value in os.environ.items() if key != "PYTHONPATH"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        lines = [f"  {line}" for line in done.stdout.splitlines() if line.strip()]
        raise InputError(
            f"pip cannot install {', '.join(requirements)}. Check the names and versions, and that "
            "this host reaches the package index. pip ended with:\n"
            + "\n".join(lines[-_LINES_OF_PIP_SHOWN:])
        )
