"""Lets many runs share one boot.

A boot takes a minute, and the test after it often a second. So the simulator pauses at the program's first
mark, and forks there for each run. A forked run has the same cycle count as a run from power-on.
"""

import contextlib
import dataclasses
import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from liteseal.firmware.toolchain.program import Program
from liteseal.sim import verilator
from liteseal.sim.runs import Observer, Result, Run
from liteseal.sim.verilator.model import build_simulator
from liteseal.sim.verilator.session import read_result
from liteseal.sim.verilator.settings import build_run_settings
from liteseal.soc.config import SoCConfig
from liteseal.support import tools
from liteseal.support.errors import LiteSealError


class Checkpoint:
    """A simulator that is paused at a mark. Created by `create_checkpoint`."""

    def __init__(self, connection: socket.socket, directory: Path) -> None:
        self._connection, self._directory = connection, directory

    def resume(self, observer: Observer, max_cycles: int) -> Result:
        """Resume with `observer`, for at most `max_cycles`. The result includes the boot."""
        with tempfile.TemporaryDirectory(dir=self._directory) as directory_name:
            fields = (directory_name, observer.library, observer.argument, max_cycles)
            self._connection.send(b"".join(os.fsencode(str(part)) + b"\0" for part in fields))
            if not (self._connection.recv(1) and Path(directory_name, "result.json").exists()):
                raise LiteSealError("the forked simulator wrote no result.json")
            return read_result(Path(directory_name))


@contextlib.contextmanager
def create_checkpoint(config: SoCConfig, request: Run) -> Iterator[Checkpoint | Result]:
    """Run `request` to its first mark, without standard input. Yield its `Result` if it ends earlier."""
    library = verilator.build_observer([Path(__file__).with_suffix(".cpp")])
    simulator, program = build_simulator(config), Program.read(request.elf, config.processor)
    parent_socket, child_socket = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with parent_socket, child_socket, tempfile.TemporaryDirectory(prefix="liteseal-") as directory_name:
        directory = Path(directory_name)
        request = dataclasses.replace(request, observer=Observer(library, str(child_socket.fileno())))
        command = simulator.build_command(build_run_settings(config, request, program, directory))
        with (
            (directory / "stdout").open("ab") as stdout,
            (directory / "stderr").open("ab") as stderr,
            tools.spawn_process(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                pass_fds=[child_socket.fileno()],
            ) as process,
        ):
            child_socket.close()
            if parent_socket.recv(1):
                with parent_socket:
                    yield Checkpoint(parent_socket, directory)
            elif process.wait():
                raise LiteSealError(
                    f"the simulator failed: {(directory / 'stderr').read_text(errors='replace')}"
                )
            else:
                yield read_result(directory)
