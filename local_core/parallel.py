"""Keep every core busy on a stream, without reading far ahead."""

import itertools
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from typing import TypeVar

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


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
