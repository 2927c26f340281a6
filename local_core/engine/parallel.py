"""Keep every core busy on a stream, without reading far ahead."""

import ctypes
import gc
import itertools
import multiprocessing
import os
import platform
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from typing import TypeVar

_In = TypeVar("_In")
_Out = TypeVar("_Out")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def tune_process() -> None:
    """For processes of our own, never for a user's program. Together these save a tenth of a run."""
    gc.set_threshold(200_000)  # Batches make many lists, and no cycles.
    # glibc would return each block's arrays to the system, and map them again for the next.
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_M_MMAP_THRESHOLD, 32 * 2**20), (_M_TRIM_THRESHOLD, 64 * 2**20)):
            ctypes.CDLL(None).mallopt(option, value)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _process_pool(workers: int) -> Executor:
    if sys.platform == "linux":
        # Forked workers start at once, with the imports already made.
        context = multiprocessing.get_context("fork")
        return ProcessPoolExecutor(workers, context, _follow_parent)
    # Unlike spawn, loky does not run the user's script again.
    from joblib.externals import loky

    return loky.ProcessPoolExecutor(workers)


def parallel_map(
    function: Callable[[_In], _Out], items: Iterable[_In], workers: int, processes: bool = False
) -> Iterator[_Out]:
    """Like `map`. Threads suit array work; work on strings needs `processes`."""
    stream = iter(items)
    first = list(itertools.islice(stream, workers))
    if len(first) < 2 or (processes and multiprocessing.current_process().daemon):
        yield from map(function, itertools.chain(first, stream))
        return
    pool = _process_pool(len(first)) if processes else ThreadPoolExecutor(len(first))
    running: deque[Future[_Out]] = deque()
    try:
        for item in itertools.chain(first, stream):
            running.append(pool.submit(function, item))
            if len(running) > workers + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()
        pool.shutdown()
