"""Settings for processes of our own, never for a user's program."""

import ctypes
import gc
import os
import platform
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    gc.set_threshold(200_000)  # Batches make many lists. Nothing large may wait in a cycle for so long.
    sys.setswitchinterval(0.0005)  # A thread that works on arrays needs the interpreter often, and only for a moment.
    # numpy reads this when it is imported. On a virtual machine, a fresh huge page costs more than it saves us.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    # glibc would return each block's arrays to the system and map them again for the next, and do so in each thread.
    if platform.libc_ver()[0] == "glibc":
        for option, value in {_M_MMAP_THRESHOLD: 2**25, _M_TRIM_THRESHOLD: 2**28, _M_ARENA_MAX: 1}.items():
            ctypes.CDLL(None).mallopt(option, value)
