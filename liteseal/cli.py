"""The `liteseal` entry point: dispatches to a subcommand, and reports any error as one message.

A subcommand is imported only when it is run, because some load libraries that take seconds. Lower layers
raise `LiteSealError` and never exit, so the Python API can use the same code.
"""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NoReturn, override

from liteseal.support.errors import InputError, LiteSealError, convert_os_error
from liteseal.support.notices import print_stderr
from liteseal.support.text import escape_single_line, format_suggestion

# Each is a module of `liteseal.commands` with `main(argv) -> int`, imported only when it is run.
# The module of c++ is cxx.
COMMANDS = {
    "doctor": "list each tool, its version, and how to get a missing one",
    "cc": "the cross compiler, with our start-up code and newlib",
    "c++": "the same for C++, with its standard library",
    "make": "run make with the cross tools as cc, ar and the other binutils",
    "cmake": "run cmake with a toolchain file for this SoC",
    "run": "run a program on the simulated SoC",
    "linux": "boot Linux on the simulated SoC, for a shell or one command",
    "bench": "measure the overhead of protection",
    "compare": "compare two result files",
    "speed": "compare the speed of the simulators",
    "attack": "tamper with the simulated DRAM",
    "faults": "inject random DRAM bit flips, and measure time to failure with and without correction",
    "schemes": "compare the protection schemes: their cost, and the attacks that they stop",
    "soak": "test the memory path with random traffic against a reference model",
    "cores": "measure the accelerators",
    "build": "build a bitstream for a board",
    "netlist": "boot a program on a board's synthesised netlist, and attack it once",
    "load": "program a board",
    "image": "pack a program and its input files for a board's serial port or flash",
    "send": "send an update image to a running device over its serial port",
    "identity": "write the certificate of a device, from its secret",
    "verify": "check a device's evidence of the image that it runs",
    "devicetree": "print the SoC's device tree, with the bindings of Zephyr's LiteX drivers",
    "export": "write stand-alone Verilog of one core",
    "cache": "show the size of the build cache, or clear it",
}


class CommandParser(argparse.ArgumentParser):
    """The argument parser of one command. Raises `InputError` on a usage error.

    A single-valued option that is repeated with another value is such an error. The parsed arguments have
    `specified_flags`, which maps the first flag of each option on the command line to its unparsed values.
    """

    def __init__(self, command: str) -> None:
        summary = COMMANDS[command]
        description = f"{summary[0].upper()}{summary[1:]}."
        super().__init__(prog=f"liteseal {command}", description=description, allow_abbrev=False)
        self._specified_flags: dict[str, list[str]] = {}
        self.set_defaults(specified_flags=self._specified_flags)

    @override
    def _get_values(self, action: argparse.Action, arg_strings: list[str]) -> Any:
        # argparse calls this once for each occurrence of an option, whatever its action.
        if action.option_strings:
            flag = action.option_strings[0]
            if flag in self._specified_flags:
                if isinstance(action, argparse.BooleanOptionalAction):
                    self.error(f"only one of {' and '.join(action.option_strings)} can be specified, once")
                is_repeatable = isinstance(action, argparse._AppendAction)  # noqa: SLF001
                if not is_repeatable and arg_strings != self._specified_flags[flag]:
                    self.error(f"{flag} is repeated with another value, but can be specified only once")
            self._specified_flags[flag] = list(arg_strings)
        return super()._get_values(action, arg_strings)

    def parse_with_program_args(self, argv: Sequence[str]) -> argparse.Namespace:
        """Parses the options before `--` in any order. The arguments after it are stored in `args`."""
        end = argv.index("--") if "--" in argv else len(argv)
        return self.parse_intermixed_args(argv[:end], argparse.Namespace(args=tuple(argv[end + 1 :])))

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{escape_single_line(message)} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    # Unwind the stack, so that child processes and temporary files are cleaned up. nohup ignores SIGHUP.
    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signal_number) is not signal.SIG_IGN:
            signal.signal(signal_number, lambda number, _frame: sys.exit(128 + number))
    try:
        try:
            return _dispatch_command(list(sys.argv[1:] if argv is None else argv))
        finally:
            _flush_stdout()
    except LiteSealError as error:
        print_stderr(f"error: {error}")
        return error.exit_status
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except OSError as error:
        print_stderr(f"error: {convert_os_error(error)}")
        return InputError.exit_status
    except KeyboardInterrupt:
        print_stderr("interrupted")
        return 128 + signal.SIGINT


def _flush_stdout() -> None:
    """Flushes standard output, so that a full disk is reported as an error and not when Python exits."""
    try:
        sys.stdout.flush()
    except OSError as error:
        # Discard what is still buffered.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        error.filename = "standard output"
        raise


def _dispatch_command(argv: list[str]) -> int:
    if not argv or argv[0] in ("-h", "--help"):
        print("usage: liteseal COMMAND [--help] ...\n")
        for command, summary in COMMANDS.items():
            print(f"  {command:12}{summary}")
        return 0
    command, *command_argv = argv
    if command == "--version":
        print(f"liteseal {version('liteseal')}")
        return 0
    if command not in COMMANDS:
        raise InputError(f"no command {command!r}{format_suggestion(command, COMMANDS)}")
    return importlib.import_module(f"liteseal.commands.{command.replace('+', 'x')}").main(command_argv)
