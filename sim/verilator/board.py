"""Simulates a board, so that booting can be tested without hardware.

The LiteX BIOS is in ROM, there is no host device, and the UART is a pseudo-terminal. `litex_term` loads a
program through it as through a serial port.
"""

import contextlib
import os
import select
import signal
import subprocess
import tempfile
import time
import tty
from pathlib import Path

from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.boot.rom import build_board_rom
from liteseal.sim.runs import Observer, Result
from liteseal.sim.verilator import flash_boot, model, session
from liteseal.sim.verilator.settings import build_common_settings
from liteseal.soc.config import SoCConfig
from liteseal.support import tools
from liteseal.support.errors import LiteSealError

_POLL_INTERVAL_SECONDS = 0.05


class SimulatedBoard:
    """A context manager. `port` is the serial port, for `litex_term` or any other terminal.

    With an image as `flash`, the board has a flash chip that contains it, and the boot ROM for `owner`.
    """

    def __init__(
        self,
        config: SoCConfig,
        *,
        seed: int | None = None,
        noise_ones: float = 0.5,
        observer: Observer | None = None,
        flash: bytes | None = None,
        owner: Owner | None = None,
    ) -> None:
        self._image, self._owner = flash, owner or Owner()
        if flash is not None:
            config = self._owner.configure(config)
        self._simulator = model.build_simulator(config)
        rom = build_board_rom(model.build_gateware(config) / "headers", config)
        self._settings = {"rom": rom} | build_common_settings(seed, noise_ones, observer)
        self._resources = contextlib.ExitStack()

    def __enter__(self) -> SimulatedBoard:
        self._directory = Path(self._resources.enter_context(tempfile.TemporaryDirectory(prefix="liteseal-")))
        self._pty_master, port = os.openpty()
        self._resources.callback(os.close, self._pty_master)
        self.port = Path(os.ttyname(port))
        tty.setraw(port)
        os.close(port)
        os.set_blocking(self._pty_master, False)
        return self

    def __exit__(self, *_error: object) -> None:
        self._resources.close()

    def has_terminal(self) -> bool:
        """Return whether any process has `port` open."""
        poller = select.poll()
        poller.register(self._pty_master, select.POLLHUP)
        return not poller.poll(0)

    def power_on(self) -> None:
        """Start the simulator once a terminal is connected, so that no boot output is lost."""
        while not self.has_terminal():
            time.sleep(_POLL_INTERVAL_SECONDS)
        settings, descriptors = self._settings | {"directory": self._directory}, {"serial": self._pty_master}
        if self._image is not None:
            settings["flash"] = flash_boot.write_flash_file(
                self._directory / "flash.bin", self._image, self._owner.layout
            )
            descriptors["record"] = self._resources.enter_context(flash_boot.open_record_pipe(self._owner))
        command = self._simulator.build_command(settings | descriptors)
        process_context = tools.spawn_process(
            command, stdin=subprocess.DEVNULL, pass_fds=list(descriptors.values())
        )
        self._process = self._resources.enter_context(process_context)

    def reset(self) -> None:
        """Reset the SoC, as the board's reset button would."""
        self._process.send_signal(signal.SIGUSR1)

    def run_while_connected(self) -> None:
        while self.has_terminal() and self._process.poll() is None:
            time.sleep(_POLL_INTERVAL_SECONDS)
        if self._process.returncode:
            raise LiteSealError(f"the simulator failed with status {self._process.returncode}")

    def power_off(self) -> Result:
        self._process.terminate()
        self._process.wait()
        return session.read_result(self._directory)
