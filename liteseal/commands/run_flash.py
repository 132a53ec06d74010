"""`liteseal run --flash` boots a simulated board from an image in its flash."""

import argparse
import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from liteseal.commands.run_report import RunReporter
from liteseal.firmware.boot.image import read_image
from liteseal.firmware.boot.manifest import ENCRYPTED, MANIFEST_BYTES, Manifest
from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.boot.slots import ERASED, FlashLayout
from liteseal.firmware.toolchain.compiler import load_program
from liteseal.firmware.toolchain.program import Program
from liteseal.options.boot import build_owner
from liteseal.sim.verilator import flash_boot
from liteseal.sim.verilator.board import SimulatedBoard
from liteseal.sim.verilator.dump_directory import get_dump_directory
from liteseal.sim.verilator.instrumentation import Instrumentation
from liteseal.sim.verilator.trace_file import stage_trace
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError
from liteseal.support.notices import print_stderr
from liteseal.support.outputs.file import OutputFile
from liteseal.support.outputs.policy import OverwritePolicy
from liteseal.support.sizes import format_size

# `liteseal image` fills in a header within these first bytes of a program.
_HEADER_BYTES = 32


def boot_from_flash(config: SoCConfig, arguments: argparse.Namespace, policy: OverwritePolicy) -> int:
    """Boots the `--flash` image. Only its size is checked here, because the boot ROM validates it."""
    owner = build_owner(arguments)
    image = read_image(arguments.flash, owner.layout)
    if arguments.bios:
        return _emulate_board(config, image, owner, arguments.seed)
    program = None if arguments.symbols is None else _load_symbols(config, arguments, image)
    reporter = RunReporter(owner.configure(config), arguments, policy, program, arguments.flash.name)
    request = flash_boot.FlashRun(
        image,
        owner,
        stdin=None,
        seed=arguments.seed,
        max_cycles=arguments.max_cycles,
        capture=False,
        real_uart=arguments.real_uart,
        instrumentation=Instrumentation(
            program=program,
            gdb_port=arguments.gdb,
            profile=arguments.profile is not None,
            dump_directory=arguments.dump and get_dump_directory(arguments.dump, policy),
            on_interrupt=reporter.report_interrupt,
        ),
    )
    with (
        stage_trace(arguments.trace, policy) as trace,
        _open_flash_state(arguments.flash_state, image, owner.layout, policy) as chip,
    ):
        result = flash_boot.run(config, replace(request, image=chip, trace=trace))
    if result.trap:
        # The trap report on standard output does not end with a newline.
        print_stderr("")
    reporter.report_result(result)
    return result.exit


def _load_symbols(config: SoCConfig, arguments: argparse.Namespace, image: bytes) -> Program:
    """Loads `--symbols`. A mismatch with `image` is only a warning, since the program may be an update."""
    program = load_program([arguments.symbols], processor=config.processor)
    program.check_fits(config.layout.data_bytes, arguments.symbols)
    is_plaintext = len(image) >= MANIFEST_BYTES and not Manifest.from_bytes(image).flags & ENCRYPTED
    if is_plaintext and any(segment.data[_HEADER_BYTES:] not in image for segment in program.segments):
        print_stderr(
            f"warning: {arguments.flash} does not contain {arguments.symbols}: "
            "its symbols are wrong, unless it is an update that arrives later"
        )
    return program


@contextlib.contextmanager
def _open_flash_state(
    path: Path | None, image: bytes, layout: FlashLayout, policy: OverwritePolicy
) -> Iterator[bytes | Path]:
    """Yield a copy of the chip at `path` with `image` installed, and then save it. Or yield just `image`."""
    if path is None:
        yield image
        return
    size = path.stat().st_size if path.is_file() else 0
    if size not in (0, layout.chip_bytes):
        raise InputError(
            f"{path} is not the state of a {format_size(layout.chip_bytes)} flash: it has {size:,} bytes. "
            "Name another file, or give its --flash-size"
        )
    output = OutputFile(path, "a flash state", lambda file: file.stat().st_size == layout.chip_bytes, policy)
    output.check()
    with tempfile.TemporaryDirectory(prefix="liteseal-") as directory:
        chip_path = Path(directory, "flash.bin")
        previous = path.read_bytes() if size else ERASED * layout.chip_bytes
        chip_path.write_bytes(initial := layout.install_image(image, previous))
        # A dump of a real chip contains the bitstream's secrets, so the file is private.
        try:
            yield chip_path
        except BaseException:
            # An interrupt is a power cut: completed writes persist.
            if (contents := chip_path.read_bytes()) != initial:
                output.write(contents, private=True)
            raise
        output.write(chip_path.read_bytes(), private=True)


def _emulate_board(config: SoCConfig, image: bytes, owner: Owner, seed: int | None) -> int:
    with SimulatedBoard(config, seed=seed, flash=image, owner=owner) as board:
        print_stderr(f"liteseal: the board is on while a terminal is open:\nlitex_term {board.port}")
        board.power_on()
        board.run_while_connected()
    return 0
