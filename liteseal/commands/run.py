"""`liteseal run` runs one program on the simulated SoC, like a host process.

The program inherits the standard streams and the working directory, and sets the exit status. LiteSeal's own
messages go to standard error, so the command can be used in a pipeline.
"""

import argparse
import shlex
import tempfile
from pathlib import Path

from liteseal.cli import CommandParser
from liteseal.commands.run_outputs import check_run_outputs
from liteseal.commands.run_report import RunReporter
from liteseal.firmware.toolchain.compiler import load_program
from liteseal.firmware.toolchain.image import build_board_image
from liteseal.options.boot import OWNER_FLAGS, add_owner_options
from liteseal.options.config import (
    CONFIG_FLAGS,
    add_config_options,
    build_config,
    parse_cycle_count,
    parse_instruction_count,
    parse_skip_count,
)
from liteseal.options.environment import add_environment_option
from liteseal.options.output import add_force_option
from liteseal.options.seed import add_seed_option
from liteseal.options.usage import allow_only_options, reject_options
from liteseal.sim import verilator
from liteseal.sim.runs import Ending, Run
from liteseal.sim.verilator.board import SimulatedBoard
from liteseal.sim.verilator.trace_file import get_trace_file
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError
from liteseal.support.notices import print_notice, print_stderr
from liteseal.support.outputs.policy import OverwritePolicy

# The options that each mode uses. Any other is rejected.
_COMMON_FLAGS = ("--sim", "--seed", *CONFIG_FLAGS)
_RENODE_ONLY_FLAGS = ("--out", "--inject")
_RENODE_FLAGS = (
    *_COMMON_FLAGS,
    *_RENODE_ONLY_FLAGS,
    "--dir",
    "--env",
    "--max-cycles",
    "--stats",
    "--gdb",
    "--force",
)
_BOARD_FLAGS = (*_COMMON_FLAGS, *OWNER_FLAGS, "--sdram-module", "--bios", "--flash")
_BIOS_FLAGS = (*_BOARD_FLAGS, "--env")
_FLASH_FLAGS = (
    *_BOARD_FLAGS,
    "--max-cycles",
    "--stats",
    "--trace",
    "--force",
    "--real-uart",
    "--flash-state",
    "--symbols",
    "--gdb",
    "--profile",
    "--dump",
)


def _build_parser() -> CommandParser:
    parser = CommandParser("run")
    parser.usage = "%(prog)s [options] PROGRAM... [-- ARGS]\n       %(prog)s [options] --flash IMAGE"
    add = parser.add_argument
    add("programs", nargs="*", metavar="PROGRAM", help="one ELF, or C or C++ sources, built with -O2")
    add(
        "--sim",
        choices=["verilator", "renode"],
        default="verilator",
        help="the simulator (default: verilator)",
    )
    add("--dir", action="append", type=Path, help="an additional directory that the program may access")
    add_environment_option(add)
    add_seed_option(add, "the entropy source")
    add(
        "--max-cycles",
        type=parse_cycle_count,
        metavar="N",
        help="end with status 124 after N cycles from main",
    )
    add(
        "--instructions",
        type=parse_instruction_count,
        metavar="N",
        help="count N instructions, and end there",
    )
    add("--skip", type=parse_skip_count, metavar="N", help="begin to count N instructions after main")
    add("--stats", type=Path, metavar="FILE", help="write cycles, counters and the violation, as JSON")
    add("--profile", type=Path, metavar="DIR", help="write a cycle profile, by function and by variable")
    add("--gdb", type=int, metavar="PORT", help="wait for a debugger on this port of loopback")
    add("--dump", type=Path, metavar="DIR", help="write dram.bin, and lines.json with the key and nonces")
    add("--trace", type=Path, metavar="FILE.fst", help="write a waveform")
    add("--sdram-module", metavar="NAME", help="LiteDRAM's name of an SDR or DDR3 chip, such as MT41K64M16")
    add("--bios", action="store_true", help="boot as a board does, for litex_term to load")
    add("--flash", type=Path, metavar="IMAGE", help="boot this image from flash; status 126 if rejected")
    add("--flash-state", type=Path, metavar="FILE", help="with --flash: the whole chip, kept between runs")
    add("--symbols", metavar="PROGRAM", help="with --flash: the image's ELF, or its source file")
    add("--real-uart", action="store_true", help="with --flash: limit the UART to a board's 115200 baud")
    add("--out", type=Path, metavar="DIR", help="Renode: keep the platform and the script")
    add("--inject", metavar="TARGET[@MARK]", help="Renode: tamper with a line, at main or at that mark")
    add_force_option(parser)
    add_owner_options(parser)
    add_config_options(parser)
    return parser


def main(argv: list[str]) -> int:
    arguments = _build_parser().parse_with_program_args(argv)
    _check_option_conflicts(arguments)
    if arguments.args and not arguments.programs and not arguments.bios:
        # Used as a launcher, such as CMake's emulator, which appends the program and its arguments.
        arguments.programs, arguments.args = [arguments.args[0]], arguments.args[1:]
    config = build_config(arguments, renode=arguments.sim == "renode")
    if arguments.sdram_module is not None:
        from liteseal.sim.verilator.dram import configure_dram_module

        config = configure_dram_module(config, arguments.sdram_module)
    policy = _check_outputs(arguments)
    if arguments.flash:
        from liteseal.commands.run_flash import boot_from_flash

        return boot_from_flash(config, arguments, policy)
    if arguments.bios:
        return _emulate_board(config, arguments)

    program = load_program(arguments.programs, warn=True, processor=config.processor)
    program.check_fits(config.layout.data_bytes, arguments.programs[0])
    run = Run(
        elf=program.path,
        args=arguments.args,
        stdin=None,
        dirs=tuple(arguments.dir or ()),
        environment=dict(arguments.env or ()),
        seed=arguments.seed,
        max_cycles=arguments.max_cycles,
        capture=False,
        dump=arguments.dump,
        trace=arguments.trace,
        instructions=arguments.instructions,
        skip=arguments.skip or 0,
        profile=arguments.profile is not None,
    )
    reporter = RunReporter(config, arguments, policy, program, Path(arguments.programs[0]).name)
    if arguments.sim == "renode":
        from liteseal.sim.renode import session as renode_session
        from liteseal.sim.renode.injection import Injection

        injection = None if arguments.inject is None else Injection.parse(arguments.inject, program, config)
        result = renode_session.run(
            config, run, output_directory=arguments.out, gdb=arguments.gdb, injection=injection, policy=policy
        )
    else:
        result = verilator.run(
            config, run, gdb=arguments.gdb, on_interrupt=reporter.report_interrupt, policy=policy
        )
    if result.ending is Ending.WINDOW:
        print_notice(f"stopped at the end of the window of {result.instructions:,} instructions")
    if result.skipped < run.skip:
        print_notice(f"nothing was counted: the run ended {result.skipped:,} instructions into --skip")
    reporter.report_result(result)
    return result.exit


def _check_option_conflicts(arguments: argparse.Namespace) -> None:
    if not arguments.flash:
        reject_options(
            arguments, (*OWNER_FLAGS, "--real-uart", "--flash-state", "--symbols"), "needs --flash IMAGE"
        )
    if arguments.sim == "renode":
        allow_only_options(arguments, _RENODE_FLAGS, "needs --sim verilator")
    else:
        reject_options(arguments, _RENODE_ONLY_FLAGS, "needs --sim renode")
    if arguments.bios:
        allow_only_options(arguments, _BIOS_FLAGS, "cannot be used with --bios")
    if arguments.flash:
        allow_only_options(arguments, _FLASH_FLAGS, "cannot be used with --flash")
    elif arguments.bios and not arguments.programs and (arguments.env or arguments.args):
        raise InputError("--env and ARGS are for a PROGRAM, and there is none")
    if arguments.flash and (arguments.programs or arguments.args):
        raise InputError("--flash takes no PROGRAM or ARGS: they are in the image, from `liteseal image`")


def _check_outputs(arguments: argparse.Namespace) -> OverwritePolicy:
    """Rejects every output that could not or must not be written, and returns the overwrite policy."""
    policy = check_run_outputs(arguments, ("stats", "dump", "trace", "profile", "out", "flash_state"))
    if arguments.trace:
        get_trace_file(arguments.trace, policy).check()
    if arguments.out:
        from liteseal.sim.renode.saved_platform import get_platform_directory

        get_platform_directory(arguments.out, policy).check()
    if arguments.profile:
        # Imported here, since pydantic would slow the start of every run.
        from liteseal.sim.verilator.profiler.files import LAYOUT
        from liteseal.support.reports.report import check_report_directory

        check_report_directory(LAYOUT, arguments.profile, policy)
    return policy


def _emulate_board(config: SoCConfig, arguments: argparse.Namespace) -> int:
    image = None
    if arguments.programs:
        program = load_program(arguments.programs, warn=True, processor=config.processor)
        image = build_board_image(program, arguments.args, environment=dict(arguments.env or ()))
    with (
        SimulatedBoard(config, seed=arguments.seed) as board,
        tempfile.NamedTemporaryFile(suffix=".bin") as kernel,
    ):
        terminal = ["litex_term", str(board.port)]
        if image:
            Path(kernel.name).write_bytes(image)
            terminal += ["--kernel", kernel.name]
        print_stderr(f"liteseal: the board is on while a terminal is open:\n{shlex.join(terminal)}")
        board.power_on()
        board.run_while_connected()
    return 0
