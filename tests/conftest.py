import os
import shutil
from pathlib import Path

import pytest

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# Idle threads sleep. By default they spin, which takes half the CPU from the other workers.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Run one case of each test not slow.")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        quick = (item for item in reversed(items) if not item.get_closest_marker("slow"))
        items[:] = reversed({item.nodeid.partition("[")[0]: item for item in quick}.values())


def pytest_make_parametrize_id(val, argname):
    """Keep bytes out of test names: archives hold the time, and all workers must agree on names."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def real_data():
    """A mirror folder of real PROBEN1, UCI and OpenML files, kept beside the checkout."""
    if not REAL_DATA.is_dir():
        reason = "needs the real data files in ../shared/data"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return REAL_DATA


@pytest.fixture(scope="session")
def program():
    """Find a program that CI installs."""

    def find(name):
        if path := shutil.which(name):
            return path
        if os.environ.get("CI"):
            pytest.fail(f"needs {name}")
        pytest.skip(f"needs {name}")

    return find


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Keep every test away from the user's own cache and mirrors."""
    cache = tmp_path_factory.mktemp("cache")
    if "PYTEST_XDIST_WORKER" in os.environ:  # Workers share what their jobs compile.
        compiled = tmp_path_factory.getbasetemp().parent / "numba"
        compiled.mkdir(exist_ok=True)
        (cache / "numba").symlink_to(compiled)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPTIFEAT_CACHE", str(cache))
        patch.delenv("OPTIFEAT_MIRRORS", raising=False)
        yield
