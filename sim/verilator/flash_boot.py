"""Boots the simulated SoC from flash, as a board does: through the boot ROM, and with no host device.

The flash is a pin-level model of the chip. It is backed by a file, in which the program's writes persist, so
a second run on the same file is equivalent to a power cycle.
"""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.boot.rom import build_boot_rom
from liteseal.firmware.boot.slots import ERASED, FlashLayout
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.runs import Result
from liteseal.sim.verilator import model, session
from liteseal.sim.verilator.instrumentation import Instrumentation
from liteseal.sim.verilator.settings import build_common_settings
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig

# The exit status of a run in which the ROM accepted no image.
NO_IMAGE_EXIT_STATUS = 126
# The ROM's allowance on top of `max_cycles`: twice what it needs for two full slots without accelerators.
_ROM_CYCLES = 40_000_000
_ROM_CYCLES_PER_BYTE = 400
# A board's UART: 115200 baud, with a start and a stop bit.
_UART_BYTES_PER_SECOND = 11_520


@dataclass(frozen=True)
class FlashFaults:
    """Faults to inject into the flash chip."""

    # The power fails during this erase or program, counted from 0, and `cut_progress` 256ths into it.
    cut_at: int | None = None
    cut_progress: int = 128
    # One bit of the byte at this offset is wrong: in its first read only, or else in all but the first.
    unstable_offset: int | None = None
    first_read_is_wrong: bool = True


@dataclass(frozen=True)
class FlashRun:
    """One run from power-on."""

    # The image in slot A of a fresh chip, or a file from `write_chip`, which the run changes.
    image: bytes | Path
    owner: Owner = field(default_factory=Owner)
    # What arrives at the UART: bytes, a file, or None for this process's own standard input.
    stdin: bytes | Path | None = b""
    seed: int | None = None
    # Counted, like the result's cycles, from the moment that the ROM starts a program.
    max_cycles: int | None = None
    capture: bool = True
    trace: Path | None = None
    faults: FlashFaults = FlashFaults()
    # The UART transfers bytes at a board's rate, instead of as fast as the program can.
    real_uart: bool = False
    instrumentation: Instrumentation = field(default_factory=Instrumentation)


def write_flash_file(path: Path, image: bytes, layout: FlashLayout) -> Path:
    """Write the chip's contents to `path`, as after `liteseal load --flash --image`, but no bitstream."""
    path.write_bytes(layout.build_contents(image).ljust(layout.chip_bytes, ERASED))
    return path


@contextlib.contextmanager
def open_record_pipe(owner: Owner) -> Iterator[int]:
    """Yield a descriptor from which the harness reads `owner`'s record, which must not be written to disk."""
    read_fd, write_fd = os.pipe()
    try:
        with os.fdopen(write_fd, "wb") as pipe:
            pipe.write(owner.pack_record())
        yield read_fd
    finally:
        os.close(read_fd)


def run(config: SoCConfig, request: FlashRun) -> Result:
    """Boot `request`. The result's `stderr` is the ROM's log. A power cut gives `Ending.LIMIT`."""
    owner = request.owner
    config = owner.configure(config)
    with tempfile.TemporaryDirectory(prefix="liteseal-") as directory_name, open_record_pipe(owner) as record:
        directory, flash_path = Path(directory_name), request.image
        if isinstance(flash_path, bytes):
            flash_path = write_flash_file(directory / "flash.bin", flash_path, owner.layout)
        simulator = model.build_simulator(config, traced=request.trace is not None)
        faults = dataclasses.asdict(request.faults).items()
        settings = build_common_settings(request.seed, 0.5, None) | {
            "directory": directory,
            "rom": build_boot_rom(model.build_gateware(config) / "headers", signed=config.signed_boot),
            "flash": flash_path,
            "record": record,
            "trace": request.trace,
            "uart-byte-cycles": config.clock_hz // _UART_BYTES_PER_SECOND if request.real_uart else None,
            **{f"flash-{name.replace('_', '-')}": int(value) for name, value in faults if value is not None},
        }
        if request.max_cycles is not None:
            settings["max-cycles"] = request.max_cycles
            settings["start-up-cycles"] = _ROM_CYCLES + _ROM_CYCLES_PER_BYTE * owner.layout.chip_bytes
        program, payload_path = request.instrumentation.program, None
        if program and owner.boot_key and request.instrumentation.gdb_port is not None:
            payload_path = _write_payload(directory / "payload.bin", program)
        return session.run_instrumented(
            config,
            lambda tool_settings: simulator.build_command(settings | tool_settings),
            directory,
            request.instrumentation,
            stdin=request.stdin,
            capture=request.capture,
            inherited_fds=[record],
            payload_path=payload_path,
        )


def _write_payload(path: Path, program: Program) -> Path:
    """Write the segments of `program` to `path`, at their offsets in main RAM."""
    with path.open("wb") as file:
        for segment in program.segments:
            file.seek(segment.address - MAIN_RAM_BASE)
            file.write(segment.data)
    return path
