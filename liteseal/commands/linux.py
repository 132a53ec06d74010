"""`liteseal linux` boots Linux on the simulated SoC, and opens a shell or runs one command.

The command inherits the standard streams and sets the exit status, as with `liteseal run`. With `--out`,
nothing is run: the boot is written as a program, which `liteseal image` packs for a board.
"""

import argparse
import contextlib
import dataclasses
import os
import shlex
from pathlib import Path

from liteseal.cli import CommandParser
from liteseal.commands.run_outputs import check_run_outputs, write_stats
from liteseal.firmware.linux.initramfs import collect_guest_files
from liteseal.firmware.linux.payload import BootOptions, link_payload, select_linux_cpu
from liteseal.firmware.toolchain.program import Program
from liteseal.options.config import CONFIG_FLAGS, add_config_options, build_config, parse_cycle_count
from liteseal.options.output import add_force_option
from liteseal.options.seed import add_seed_option
from liteseal.options.usage import allow_only_options, reject_options
from liteseal.sim import verilator
from liteseal.sim.host.ending import format_crash_report
from liteseal.sim.linux.session import stage_boot
from liteseal.sim.linux.terminal import QUIT_KEY_NAME, open_terminal
from liteseal.sim.runs import Ending
from liteseal.sim.verilator.model import build_simulator
from liteseal.soc.config import SoCConfig
from liteseal.support import tools
from liteseal.support.errors import InputError
from liteseal.support.notices import print_notice, print_stderr
from liteseal.support.outputs.file import OutputFile, read_header
from liteseal.support.outputs.policy import OverwritePolicy

_BOOT_FLAGS = ("--command", "--shell", "--file", "--cflags", "--kernel", "--initramfs", "--append")


def _build_parser() -> CommandParser:
    parser = CommandParser("linux")
    add = parser.add_argument
    add("--command", metavar="LINE", help="run this line of shell, and exit with its status")
    add("--shell", action="store_true", help="a root shell on the UART (the default, except with --out)")
    add(
        "--file", type=Path, action="append", default=[], metavar="PATH", help="put it in the guest; x.c as x"
    )
    add("--cflags", default="", metavar="FLAGS", help="for those C sources, like --cflags='-DN=9'")
    add("--kernel", type=Path, metavar="IMAGE", help="a custom kernel")
    add("--initramfs", type=Path, metavar="CPIO", help="a custom root file system, instead of BusyBox")
    add("--append", default="", metavar="WORDS", help="added to the kernel's command line")
    add_seed_option(add, "the entropy source")
    add(
        "--max-cycles",
        type=parse_cycle_count,
        metavar="N",
        help="end with status 124 after N cycles of Linux",
    )
    add("--stats", type=Path, metavar="FILE", help="write cycles, counters and the violation, as JSON")
    add("--dump", type=Path, metavar="DIR", help="write dram.bin, and lines.json with the key and nonces")
    add("--out", type=Path, metavar="FILE", help="run nothing, and write the boot as a program for a board")
    add_force_option(parser)
    add_config_options(parser)
    return parser


def main(argv: list[str]) -> int:
    arguments = _build_parser().parse_args(argv)
    if arguments.out:
        allow_only_options(
            arguments,
            ["--out", "--force", *_BOOT_FLAGS, *CONFIG_FLAGS],
            "cannot be used with --out, which runs nothing",
        )
    if arguments.command is not None:
        reject_options(arguments, ["--shell"], "cannot be used with --command")
    if not any(path.suffix == ".c" for path in arguments.file):
        reject_options(arguments, ["--cflags"], "needs a C source in --file")
    config = select_linux_cpu(build_config(arguments))
    policy = check_run_outputs(arguments, ("stats", "dump", "out"))
    output_file = OutputFile(arguments.out, "a Linux boot", _is_linux_boot, policy) if arguments.out else None
    if output_file:
        output_file.check()
    try:
        cflags = shlex.split(arguments.cflags)
    except ValueError as error:
        raise InputError(f"--cflags: {str(error).lower()}") from None
    boot = BootOptions(
        arguments.command,
        collect_guest_files(arguments.file, config.layout.data_bytes, cflags),
        arguments.kernel,
        arguments.initramfs,
        arguments.append,
        for_board=arguments.out is not None,
        shell=arguments.shell,
    )
    if output_file:
        output_file.write(link_payload(config, boot))
        print(arguments.out)
        return 0
    tools.VERILATOR.require()
    return _boot_linux(config, boot, arguments, policy)


def _is_linux_boot(path: Path) -> bool:
    """Returns whether `path` is an ELF with the symbol that `link_payload` defines."""
    return read_header(path).startswith(b"\x7fELF") and b"\0linux_kernel_bytes\0" in path.read_bytes()


def _boot_linux(
    config: SoCConfig, boot: BootOptions, arguments: argparse.Namespace, policy: OverwritePolicy
) -> int:
    with stage_boot(config, boot) as request:
        # Build before the terminal is in raw mode, while Ctrl-C still works.
        build_simulator(config)
        if boot.has_console:
            print_notice(f"booting Linux, which takes a minute or so: leave with `exit` or {QUIT_KEY_NAME}")
        with open_terminal() if boot.has_console else contextlib.nullcontext() as serial:
            request = dataclasses.replace(
                request,
                # A command reads standard input from a pipe or a file, but not from a terminal.
                stdin=b"" if boot.has_console or os.isatty(0) else None,
                seed=arguments.seed,
                max_cycles=arguments.max_cycles,
                capture=False,
                dump=arguments.dump,
                serial=serial,
            )
            result = verilator.run(config, request, policy=policy)
        if result.ending is Ending.LIMIT:
            print_notice(f"stopped at the limit of {arguments.max_cycles:,} cycles")
        if report := format_crash_report(result, Program.read(request.elf)):
            print_stderr(report)
    write_stats(arguments, policy, result, config)
    return result.exit
