"""Spreading blocks of work over threads, with results that do not depend on how many there are."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ContextDecorator, ExitStack
from dataclasses import dataclass
from functools import cache, partial
from typing import Generic, TypeVar

from threadpoolctl import ThreadpoolController

Block = TypeVar("Block")
Result = TypeVar("Result")

_BLOCKS_AHEAD = 4  # for each thread; bounds the memory of results that wait their turn
_pools = cache(ThreadpoolController)  # finding the loaded libraries takes milliseconds


def _allowed_threads() -> int:
    """The least that any library is allowed, through the environment or through threadpoolctl."""
    limits = [pool.num_threads for pool in _pools().lib_controllers]
    limits += [os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")]
    return max(min((int(limit) for limit in limits if str(limit).isdecimal()), default=1), 1)


class _BorrowedThreads(ContextDecorator):
    """Holds BLAS to one thread, and gives the number of threads that were allowed.

    BLAS's own threads would compete with ours, and its rounding depends on their number. The
    limit is the whole process's, so it lasts until the last of any overlapping users has left.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._limit = ExitStack()
        self._users = 0
        self._count = 1

    def __enter__(self) -> int:
        with self._lock:
            if not self._users:
                self._count = _allowed_threads()
                self._limit.enter_context(_pools().limit(limits=1, user_api="blas"))
            self._users += 1
            return self._count

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


borrowed_threads = _BorrowedThreads()


def in_order(work: Callable[[Block], Result], blocks: Sequence[Block]) -> Iterator[Result]:
    """Yield `work(block)` for each block in turn, so that sums of the results round alike.

    Consume it within `borrowed_threads`; a generator that held them might never give them back.
    """
    with borrowed_threads as allowed:
        count = min(allowed, len(blocks))
    if count <= 1:
        yield from map(work, blocks)
        return
    helpers = _helpers(allowed - 1, os.getpid())
    waiting: deque[_Turn[Result]] = deque()
    try:
        for block in blocks:
            job = partial(work, block)
            waiting.append(_Turn(job, helpers.submit(job)))
            if len(waiting) > _BLOCKS_AHEAD * count:
                yield _first_result(waiting)
        while waiting:
            yield _first_result(waiting)
    finally:
        wait([turn.outcome for turn in waiting if not turn.outcome.cancel()])


@cache
def _helpers(count: int, process_id: int) -> ThreadPoolExecutor:
    """Threads are kept, as new ones are slow to reach an idle core. A forked child has none."""
    return ThreadPoolExecutor(count, "optifeat")


@dataclass
class _Turn(Generic[Result]):
    job: Callable[[], Result]
    outcome: Future[Result]


def _first_result(waiting: deque[_Turn[Result]]) -> Result:
    """Until the first is ready, do the jobs that no helper has begun.

    A caller that only waited would be one more thread to wake, and to contend for the GIL.
    """
    for turn in waiting:
        if waiting[0].outcome.done():
            break
        if turn.outcome.cancel():  # That succeeds only if no helper has it, and then none will.
            own: Future[Result] = Future()
            own.set_result(turn.job())
            turn.outcome = own
    return waiting.popleft().outcome.result()
