"""Forked worker processes that cannot hang their parent, whenever they die or it is interrupted."""

import multiprocessing
import pickle
import queue
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from local_core.engine.tuning import tune_process
from local_core.errors import JobError

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def worker_died() -> JobError:
    return JobError("A worker process was killed, probably for lack of memory. Free some, or use fewer `workers`.")


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put Ctrl-C off until a step that must not be left half done is over."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    arrived: list[int] = []
    handlers = {number: signal.signal(number, lambda number, _: arrived.append(number)) for number in _STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for received in arrived[:1]:
            signal.raise_signal(received)


@contextmanager
def forked(function: Callable[[Any], Any], count: int) -> Iterator[Callable[[Any], Any]]:
    """Yield the same function, run in one of `count` processes. That many threads may call it at once.

    Each worker has a pipe of its own, so that its death ends that pipe. The standard pool shares one, and waits for
    ever on a result that is half written.
    """
    context, processes, ours = multiprocessing.get_context("fork"), [], []
    idle: queue.SimpleQueue[Connection] = queue.SimpleQueue()

    def call(item: Any) -> Any:
        connection = idle.get()
        try:
            connection.send_bytes(pickle.dumps(item, protocol=5))
            result, error = connection.recv()
        except (EOFError, OSError):
            raise worker_died() from None
        finally:
            idle.put(connection)
        if error is not None:
            raise error
        return result

    try:
        with uninterrupted():
            for _ in range(count):
                near, far = context.Pipe()
                ours.append(near)
                idle.put(near)
                process = context.Process(target=_serve, args=(function, far, ours), daemon=True)
                process.start()
                processes.append(process)
                far.close()
        yield call
    finally:
        for process in processes:
            process.kill()
            process.join()


def _serve(function: Callable[[Any], Any], connection: Connection, parents_ends: list[Connection]) -> None:
    """Ctrl-C is left to the parent. If that is killed, the pipe ends, and so does the worker."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    tune_process()
    for end in parents_ends:
        end.close()
    with suppress(EOFError, OSError):
        while True:
            item = connection.recv()
            try:
                answer: tuple[Any, Exception | None] = function(item), None
            except Exception as error:
                answer = None, error
            connection.send_bytes(pickle.dumps(answer, protocol=5))
