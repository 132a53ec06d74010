"""Options that define a workload from the user's program."""

import argparse
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from liteseal.benchmarks.programs.file_cache import read_input
from liteseal.benchmarks.programs.suites import build_program_workload
from liteseal.benchmarks.programs.workload import Workload

PROGRAM_FLAGS = ("--stdin", "--dir", "--cflags")


def add_program_options(add: Callable[..., object]) -> None:
    """Adds --stdin, --dir and --cflags through `add`, the `add_argument` of a parser or group."""
    add("--stdin", type=Path, metavar="FILE", help="standard input of PROGRAM; - is this command's own")
    add("--dir", type=Path, action="append", default=[], metavar="PATH", help="extra directory for PROGRAM")
    add(
        "--cflags",
        type=_split_flags,
        default=[],
        metavar="FLAGS",
        help="for PROGRAM, like --cflags='-O3 -DN=9'",
    )


def has_program_options(arguments: argparse.Namespace) -> bool:
    return bool(arguments.args) or any(flag in arguments.specified_flags for flag in PROGRAM_FLAGS)


def build_user_workload(paths: Sequence[Path], arguments: argparse.Namespace) -> Workload:
    source = Path("/dev/stdin") if str(arguments.stdin) == "-" else arguments.stdin
    stdin = read_input(source) if source else b""
    return build_program_workload(
        paths, arguments.args, cflags=arguments.cflags, stdin=stdin, dirs=arguments.dir
    )


def _split_flags(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error).lower()) from None
