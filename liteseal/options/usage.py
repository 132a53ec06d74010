"""Rejects the options that a command would otherwise ignore.

`CommandParser` records the flags that the user specified, whatever their values and defaults. A mode that
uses only some of a command's options lists them with `allow_only_options`. An option that is added later is
therefore rejected in that mode until it is listed.
"""

import argparse
from collections.abc import Collection

from liteseal.support.errors import InputError


def reject_options(arguments: argparse.Namespace, flags: Collection[str], reason: str) -> None:
    """Raises `InputError` if the user specified one of `flags`. The message is the flag, then `reason`."""
    for flag in arguments.specified_flags:
        if flag in flags:
            raise InputError(f"{flag} {reason}")


def allow_only_options(arguments: argparse.Namespace, flags: Collection[str], reason: str) -> None:
    """Raises `InputError` if the user specified a flag that is not in `flags`."""
    reject_options(arguments, set(arguments.specified_flags).difference(flags), reason)
