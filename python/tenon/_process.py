"""What kind of process this is, and when it may fork."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

FORKED_WITHOUT_EXEC = 0x40  # of the flags in proc(5)
LONGEST_DELAY = 30  # seconds; the import may itself be waiting for the thread that forks

_forking = threading.Lock()
_importers: list[int] = []  # threads, once for each entry


def is_worker() -> bool:
    """Whether this process may end without exit hooks, as a pool's workers do. True if in doubt."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and multiprocessing.parent_process():
        return True
    # The kernel knows of a fork even if tenon was first imported after it.
    try:
        with open("/proc/self/stat", "rb") as stat:
            return bool(int(stat.read().rpartition(b")")[2].split()[6]) & FORKED_WITHOUT_EXEC)
    except OSError:
        return True


@contextmanager
def delaying_forks() -> Iterator[None]:
    """For code that imports on first use. A child would wait for good for a half-imported module."""
    thread = threading.get_ident()
    if thread in _importers:
        _importers.append(thread)
    else:
        with _forking:
            _importers.append(thread)
    try:
        yield
    finally:
        _importers.remove(thread)


def before_fork() -> None:
    _forking.acquire()
    deadline = time.monotonic() + LONGEST_DELAY
    while set(_importers) - {threading.get_ident()} and time.monotonic() < deadline:
        time.sleep(0.001)


def after_fork() -> None:
    _forking.release()
