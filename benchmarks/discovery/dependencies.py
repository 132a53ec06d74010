"""Caches a result together with the state of the files outside the copy that were read to compute it."""

import os
import pickle
import stat
from collections.abc import Iterable

from liteseal.support.cache import load_value, store_value

# The first character of a record in the preloaded library's log: see `Use` in intercept.h.
_READ, _WRITE = "r", "w"


def store_with_dependencies(key: str, value: object, accessed: Iterable[str], start_time_ns: int) -> None:
    """Cache `value`, unless a file in the log records `accessed` has changed since `start_time_ns`."""
    states = {record: _get_state(record) for record in set(accessed) if not record.startswith(_WRITE)}
    if not any(isinstance(state, tuple) and state[0] >= start_time_ns for state in states.values()):
        store_value("discovery", key, pickle.dumps((states, pickle.dumps(value))))


def load_if_current(key: str) -> object:
    """Return the value cached under `key`, or None if there is none or a dependency has changed."""
    if stored := load_value("discovery", key):
        states, pickled_value = pickle.loads(stored)
        if all(_get_state(record) == state for record, state in states.items()):
            return pickle.loads(pickled_value)
    return None


def _get_state(record: str) -> object:
    """Return the version of a regular file, the names in a listed directory, another file's type, or None."""
    try:
        status = os.stat(record[1:])  # noqa: PTH116 (there are thousands)
        if stat.S_ISREG(status.st_mode) and not record[1:].startswith(("/sys/", "/dev/std", "/dev/fd/")):
            return status.st_ctime_ns, status.st_ino, status.st_size
        if stat.S_ISDIR(status.st_mode) and record.startswith(_READ):
            return sorted(os.listdir(record[1:]))  # noqa: PTH208
    except OSError:
        return None
    return stat.S_IFMT(status.st_mode)
