"""Holding numerical libraries to the threads that a job was granted."""

import os

_THREAD_VARIABLES = [
    *(f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")),
    "VECLIB_MAXIMUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
]


def use_threads(threads: int) -> None:
    """Affects the libraries that load from now on, here or in a child."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))
