"""Threads, sampling, progress, interruption and float32."""

import _thread
import multiprocessing
import signal
import threading
import time
from functools import partial

import numpy as np
import pytest
from sklearn.base import clone
from threadpoolctl import threadpool_info, threadpool_limits

from optifeat import ISONLFS, LDA, MMI, SPCA, LearnedTransform, criteria, families
from optifeat.errors import InputError
from optifeat.estimators import base
from optifeat.numerics import pairs, parzen, threads
from optifeat.numerics.sampling import stratified_rows

GENERAL = LearnedTransform(families.Linear(2), criteria.ParzenInformation())
PAIRWISE = [SPCA(), MMI(2), MMI(), ISONLFS(), ISONLFS(solver="local"), GENERAL]


def table(rows):
    random = np.random.default_rng(0)
    labels = np.arange(rows) % 3
    return random.normal(size=(rows, 6)) + np.eye(6)[labels], labels


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def allow(monkeypatch):
    """Set the number of threads whatever the machine has, and make short tables span blocks."""
    monkeypatch.setattr(parzen, "_PAIRS_PER_TILE", 1)
    for kind in (pairs.DirectPairs, pairs.ProductPairs):
        monkeypatch.setattr(kind, "block", 16)
    return lambda count: monkeypatch.setattr(threads, "_allowed_threads", lambda: count)


@pytest.mark.parametrize("estimator", PAIRWISE, ids=repr)
def test_the_number_of_threads_changes_no_bit(estimator, allow):
    outputs = []
    for count in (1, 2, 3):
        allow(count)
        outputs.append(clone(estimator).fit_transform(*table(300)).tobytes())
    assert len(set(outputs)) == 1


def test_blocks_run_side_by_side_and_come_back_in_order(allow):
    allow(2)
    both = threading.Barrier(2, timeout=60)
    assert list(threads.in_order(lambda b: (both.wait(), b)[1], range(30))) == list(range(30))


def test_an_error_in_any_block_reaches_the_caller_and_ends_the_work(allow):
    allow(3)
    for faulty in range(8):
        begun = []

        def work(block, faulty=faulty, begun=begun):
            begun.append(block)
            return 1 / (block - faulty)

        with pytest.raises(ZeroDivisionError):
            list(threads.in_order(work, range(1000)))
        assert len(begun) < 30


def meet_in_two_threads():
    both = threading.Barrier(2, timeout=60)
    assert sorted(threads.in_order(lambda _: both.wait(), range(2))) == [0, 1]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own(allow):
    allow(2)
    meet_in_two_threads()
    child = multiprocessing.get_context("fork").Process(target=meet_in_two_threads)
    child.start()
    child.join()
    assert child.exitcode == 0


@pytest.mark.parametrize("variable", ["OMP_NUM_THREADS", "NUMBA_NUM_THREADS", None])
def test_the_lowest_limit_holds(variable, monkeypatch):
    for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        monkeypatch.setenv(name, "2" if name == variable else "8")
    with threadpool_limits(3), threads.borrowed_threads as count:
        assert count == (2 if variable else 3)
        assert blas_threads() <= {1}


def test_ctrl_c_stops_a_fit_and_leaves_no_trace(allow, request):
    # A shell's background jobs ignore Ctrl-C.
    request.addfinalizer(partial(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT)))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    allow(2)
    calls, once = [], threading.Lock()

    class Interrupted(criteria.ParzenInformation):
        def row_costs(self, posteriors, labels):
            calls.append(len(labels))
            if once.acquire(blocking=False):
                _thread.interrupt_main()
            else:
                time.sleep(0.5)  # Blocks in real fits are slow enough for the main thread to wake.
            return super().row_costs(posteriors, labels)

    with threadpool_limits(2):
        before = blas_threads()
        with pytest.raises(KeyboardInterrupt):
            LearnedTransform(families.Linear(2), Interrupted(focus=1)).fit(*table(900))
        assert blas_threads() == before
    assert 0 < sum(calls) < 900


@pytest.mark.parametrize("estimator", PAIRWISE, ids=repr)
def test_a_long_table_gives_the_fit_of_its_seeded_sample(estimator):
    X, y = table(400)
    used = stratified_rows(y, 90, np.random.RandomState(1))
    sampled = clone(estimator).set_params(max_rows=90, random_state=1).fit(X, y)
    direct = clone(estimator).set_params(max_rows=None).fit(X[used], y[used])
    np.testing.assert_array_equal(sampled.transform(X), direct.transform(X))
    with pytest.raises(InputError, match="max_rows"):
        sampled.set_params(max_rows=0).fit(X, y)


def test_a_long_table_scores_some_rows_against_all(monkeypatch):
    X, y = table(300)
    windows = parzen.ParzenWindows(X, y)
    every, rows = windows.own_posteriors(0.5, 3)
    monkeypatch.setattr(parzen, "_MOST_SCORED", 43)
    some, their_rows = windows.own_posteriors(0.5, 3)
    np.testing.assert_allclose(some, every[::7], atol=1e-4)
    np.testing.assert_array_equal(their_rows, rows[::7])


@pytest.mark.parametrize("estimator", PAIRWISE, ids=repr)
def test_progress_is_shown_only_on_request(estimator, capsys):
    clone(estimator).set_params(verbose=True).fit(*table(60))
    shown = capsys.readouterr()
    assert not shown.out and shown.err.startswith(f"[{type(estimator).__name__}]")
    clone(estimator).fit(*table(60))
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("estimator", [LDA(), ISONLFS()], ids=repr)
def test_batches_and_float32_change_only_the_rounding(estimator, monkeypatch):
    X, y = table(100)
    fitted = clone(estimator).fit(X, y)
    whole = fitted.transform(X)
    monkeypatch.setattr(base, "_VALUES_PER_BATCH", 42)
    single = fitted.transform(X.astype(np.float32))
    assert single.dtype == np.float32
    np.testing.assert_allclose(single, whole, atol=1e-5)
