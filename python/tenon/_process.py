"""What kind of process this is."""

import sys

FORKED_WITHOUT_EXEC = 0x40  # of the flags in proc(5)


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
