"""Calling one of our functions under another Python, for a peer that needs its own environment.

That environment needs Python 3.10 and NumPy, not optifeat: the few modules that run there are
loaded from this installation, and none of our dependencies come with them.
"""

import contextlib
import functools
import importlib.metadata
import io
import os
import pickle
import platform
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from optifeat.errors import InputError
from optifeat.study.estimators.spec import allow_imports_from, study_folders

_START = """
import importlib.util, sys
sys.path[:] = [entry for entry in sys.path if entry]
spec = importlib.util.spec_from_file_location("optifeat", sys.argv[1])
sys.modules["optifeat"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["optifeat"])
from optifeat.study.estimators.other_python import serve
serve(sys.argv[2:])
"""
_servers: dict[str, subprocess.Popen[bytes]] = {}


def call_under(python: str | None, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function here, or under `python` with its errors and warnings passed on."""
    if python is None:
        return function(*arguments)
    if python not in _servers:
        _servers[python] = _start(python)
    server = _servers[python]
    assert server.stdin is not None and server.stdout is not None
    try:
        _send((function, arguments), server.stdin)
        result, error, warned = pickle.load(server.stdout)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        _servers.pop(python).kill()
        raise ChildProcessError(f"its own Python ended with code {server.wait()}") from None
    for message in warned:
        warnings.warn(message, stacklevel=1)
    if error is not None:
        raise error
    return result


@functools.cache
def environment_of(python: str) -> dict[str, str]:
    """Return the version of that Python, and of each package installed under it."""
    try:
        return call_under(python, _installed_versions)
    except ChildProcessError:
        raise InputError(f"python: {python} is not a working Python 3.10 or later.") from None


def _installed_versions() -> dict[str, str]:
    # Of two copies, the one first on the import path is the one that runs.
    last_first = reversed(list(importlib.metadata.distributions()))
    found = {one.metadata["Name"]: one.version for one in last_first}
    return {"python": platform.python_version()} | {
        k: found[k] for k in sorted(filter(None, found))
    }


def serve(folders: list[str]) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever an estimator prints must stay out of the replies.
    for folder in folders:
        allow_imports_from(Path(folder))
    with contextlib.suppress(EOFError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            result = error = None
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                try:
                    result = function(*arguments)
                except Exception as raised:
                    error = _portable(raised)
            _send((result, error, [str(item.message) for item in caught]), replies)


def _start(python: str) -> subprocess.Popen[bytes]:
    package = Path(__file__).parents[2] / "__init__.py"
    # The caller's import path belongs to the caller's environment.
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    command = [python, "-B", "-c", _START, str(package), *study_folders]
    try:
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
    except OSError as error:
        raise InputError(f"python: cannot run {python}: {error.strerror}.") from None


def _portable(error: Exception) -> Exception:
    """Return an error of the nearest kind that the caller's environment has too."""
    if isinstance(error, InputError):
        return InputError(str(error))
    traceback.print_exception(error)
    if isinstance(error, OSError) and error.errno:
        return OSError(error.errno, error.strerror)
    kind = ValueError if isinstance(error, ValueError) else RuntimeError
    is_plain = type(error) is kind
    return kind(str(error) if is_plain else f"{type(error).__name__}: {error}")


class _Pickler(pickle.Pickler):
    """NumPy's own pickles do not load across its major versions; its file format does."""

    def reducer_override(self, value: Any) -> Any:
        numpy = sys.modules.get("numpy")
        if numpy is None or not isinstance(value, numpy.ndarray):
            return NotImplemented
        file = io.BytesIO()
        numpy.save(file, value)
        return _load_array, (file.getvalue(),)


def _load_array(content: bytes) -> Any:
    import numpy as np

    return np.load(io.BytesIO(content))


def _send(message: object, pipe: IO[bytes]) -> None:
    _Pickler(pipe, protocol=4).dump(message)
    pipe.flush()
