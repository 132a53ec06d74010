"""Forks jobs from a new, single-threaded interpreter, on behalf of a process that has threads.

A child that is forked from a multithreaded process, such as a Dask worker or a notebook, can deadlock on a
lock that another thread held. The supervisor cancels its jobs when its connection closes, so they also end
if the caller is killed.
"""

import os
import subprocess
import sys
from collections.abc import Generator
from contextlib import closing, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from liteseal.sim.jobs import isolation
from liteseal.support.errors import LiteSealError


def execute_calls(
    calls: dict[int, isolation.Call], concurrency: int, cwd: str | None = None
) -> Generator[dict[int, isolation.Reply]]:
    """Like `isolation.execute_calls`, in a supervisor process with the working directory `cwd`."""
    connection, supervisor_end = Pipe()
    with supervisor_end:
        supervisor = subprocess.Popen(
            [sys.executable, "-m", __name__, str(supervisor_end.fileno())],
            pass_fds=[supervisor_end.fileno()],
            cwd=cwd,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )
    with supervisor, connection:
        pending_count = len(calls)
        try:
            connection.send((calls, concurrency))
            while pending_count:
                replies = connection.recv()
                pending_count -= len(replies)
                yield replies
        except EOFError, ConnectionError:
            raise LiteSealError(f"the job supervisor ended with status {supervisor.wait()}") from None


def _serve_calls(connection: Connection) -> None:
    os.register_at_fork(after_in_child=connection.close)
    with suppress(ConnectionError), closing(isolation.execute_calls(*connection.recv())) as batches:
        for replies in batches:
            connection.send(replies)


if __name__ == "__main__":
    _serve_calls(Connection(int(sys.argv[1])))
