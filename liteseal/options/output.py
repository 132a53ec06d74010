"""The `--force` option, and the overwrite policy that a command's arguments imply."""

import argparse
from collections.abc import Collection
from pathlib import Path

from liteseal.support.errors import InputError
from liteseal.support.outputs.policy import OverwritePolicy


def add_force_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace files that LiteSeal did not write, but never an input, a source or a key",
    )


def build_overwrite_policy(
    arguments: argparse.Namespace, outputs: Collection[str] = ("out",)
) -> OverwritePolicy:
    """Return the policy for the options in `outputs`, which are attribute names of `arguments`.

    Standard input, and every file that any other argument names, counts as an input.
    """
    inputs = [
        item
        for name, value in vars(arguments).items()
        if name not in outputs
        for item in (value if isinstance(value, list | tuple) else [value])
        if isinstance(item, str | Path)
    ]
    return OverwritePolicy(arguments.force).with_inputs(["/dev/stdin", *inputs])


def reject_unused_force(arguments: argparse.Namespace, outputs: Collection[str]) -> None:
    """Raise `InputError` if `--force` is given without any of the options in `outputs`."""
    if arguments.force and all(getattr(arguments, name) is None for name in outputs):
        flags = " or ".join(f"--{name.replace('_', '-')}" for name in outputs)
        raise InputError(f"--force needs {flags}: otherwise no file is written")
