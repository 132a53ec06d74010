"""Lists the command-line flags and the CSRs, one entry per line, for comparison with the last release.

After a release, run `python tests/released/surface.py` to regenerate flags.txt and registers.txt. python.txt
is maintained by hand.
"""

import argparse
import contextlib
import re
from importlib import import_module
from pathlib import Path
from unittest import mock

from liteseal import cli
from liteseal.soc.config import OPTIONS
from liteseal.soc.registers import get_register_map

DIRECTORY = Path(__file__).parent
ROOT = DIRECTORY.parents[1]
# These commands forward their arguments to another program.
PASS_THROUGH_COMMANDS = ("cc", "c++", "make", "cmake")


def read_manual():
    """Return the concatenated text of the user manual."""
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    return "\n".join(page.read_text() for page in pages if page.name != "contributing.md")


def iter_flags():
    """Yield each command, each flag with its number of values, and each of a flag's choices."""
    for command in cli.COMMANDS:
        yield command
        for action in () if command in PASS_THROUGH_COMMANDS else get_parser(command)._actions:
            for flag in action.option_strings:
                yield f"{command} {flag} takes {1 if action.nargs is None else action.nargs}"
                yield from (f"{command} {flag} {choice}" for choice in action.choices or ())
    for option in OPTIONS.values():
        yield from (f"--{option.name} {option.format_value(choice)}" for choice in option.choices)


def get_parser(command, *argv):
    """Return the argument parser that `command` uses for `argv`."""
    with (
        mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help,
        contextlib.suppress(SystemExit),
    ):
        import_module(f"liteseal.commands.{command}").main([*argv, "--help"])
    return print_help.call_args.args[0]


def select_documented_flags(entries):
    """Return the `entries` of `iter_flags` that have no flag, or one that the user manual shows."""
    flag_pattern = re.compile(r"(?<![\w-])--?[a-z][\w-]*")
    documented = set(flag_pattern.findall(read_manual()))
    return [entry for entry in entries if documented.issuperset(flag_pattern.findall(entry))]


def iter_registers():
    """Yield each CSR with its address and size, and each of its fields and their named values."""
    for page, registers in get_register_map().items():
        for register in registers:
            name = f"{page}.{register.name}"
            yield f"{name} at {register.address:#010x}, {register.words} words"
            for field in register.fields:
                yield f"{name}.{field.name} from bit {field.offset}"
                yield from (f"{name}.{field.name} {value.name} = {value.number}" for value in field.values)


def write_entries(file_name, entries):
    (DIRECTORY / file_name).write_text("".join(f"{entry}\n" for entry in entries))


if __name__ == "__main__":
    write_entries("flags.txt", select_documented_flags(iter_flags()))
    write_entries("registers.txt", iter_registers())
