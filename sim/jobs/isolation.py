"""Executes each call in a separate process, and cleans up its child processes and temporary files.

A job starts compilers and simulators, and may be interrupted at any time. Each job therefore has its own
process group and temporary directory, so that cleanup is one signal and one recursive delete.
"""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

from liteseal.support.errors import LiteSealError, convert_os_error

Call = tuple[Callable[..., Any], tuple[Any, ...]]
Reply = tuple[Any, LiteSealError | None]

POLL_INTERVAL_SECONDS = 0.5
_GRACE_SECONDS = 5


def execute_calls(calls: dict[int, Call], concurrency: int) -> Generator[dict[int, Reply]]:
    """Yield completed replies at least once per poll interval. Closing the generator cancels the rest."""
    waiting = deque(calls)
    running: dict[int, _JobProcess] = {}
    try:
        while waiting or running:
            while waiting and len(running) < concurrency:
                index = waiting.popleft()
                running[index] = _JobProcess(calls[index])
                running[index].start()
            ready = wait([child.pipe for child in running.values()], POLL_INTERVAL_SECONDS)
            ended = [index for index, child in running.items() if child.pipe in ready or not child.is_alive()]
            replies = {index: running[index].receive_reply() for index in ended}
            for index in ended:
                running.pop(index).clean_up()
            yield replies
    finally:
        for child in running.values():
            child.signal_group(signal.SIGTERM)
        for child in running.values():
            child.clean_up()


def execute_call(call: Call) -> Reply:
    """Run `call` in this process, and return its value or its exception as a `LiteSealError`."""
    function, arguments = call
    try:
        return function(*arguments), None
    except LiteSealError as error:
        return None, error
    except OSError as error:
        return None, convert_os_error(error)
    except Exception as error:
        failure = LiteSealError(f"{type(error).__name__}: {error}")
        failure.add_note(traceback.format_exc())
        return None, failure


class _JobProcess(multiprocessing.context.ForkProcess):
    """Runs one call as a process group leader, so that one signal reaches all its descendants."""

    def __init__(self, call: Call) -> None:
        super().__init__()
        self._call = call
        self._temporary_directory = tempfile.TemporaryDirectory(
            prefix="liteseal-", ignore_cleanup_errors=True
        )
        self.pipe, self._sender = multiprocessing.Pipe(duplex=False)

    def start(self) -> None:
        super().start()
        self._sender.close()
        assert self.pid
        with suppress(OSError):
            os.setpgid(self.pid, self.pid)

    def run(self) -> None:
        os.setpgid(0, 0)
        signal.signal(signal.SIGTERM, _exit_on_signal)
        # Outside the foreground process group, a write to the terminal could suspend this process.
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        os.environ["TMPDIR"] = tempfile.tempdir = self._temporary_directory.name
        threading.Thread(target=_terminate_on_parent_exit, daemon=True).start()
        try:
            self._sender.send(execute_call(self._call))
        finally:
            self._temporary_directory.cleanup()

    def receive_reply(self) -> Reply:
        with suppress(EOFError, OSError):
            if self.pipe.poll():
                return self.pipe.recv()
        self.join()
        return None, LiteSealError(f"the job's process ended without a result (status {self.exitcode})")

    def signal_group(self, signal_number: int) -> None:
        if self.pid:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal_number)

    def clean_up(self) -> None:
        if self.pid:
            self.join(_GRACE_SECONDS)
            self.signal_group(signal.SIGKILL)
            self.join()
        self.pipe.close()
        self._temporary_directory.cleanup()


def _exit_on_signal(signal_number: int, _frame: object) -> None:
    """Raise `SystemExit` once, so that `finally` blocks run and remove partial cache entries."""
    signal.signal(signal_number, signal.SIG_IGN)
    sys.exit(128 + signal_number)


def _terminate_on_parent_exit() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os.killpg(0, signal.SIGTERM)
