"""Errors that the command line reports as one message and an exit status, without a traceback.

Status 1 means that the command ran and its result is a failure. Status 2 means that it could not run,
because the input is invalid or a tool is missing.
"""

import errno
from collections.abc import Sequence

from liteseal.support.text import escape_single_line, escape_unprintable


class LiteSealError(Exception):
    """A result was wrong or an expectation failed."""

    exit_status = 1


class InputError(LiteSealError, ValueError):
    """Invalid input. The message names the cause."""

    exit_status = 2


class MissingToolError(LiteSealError):
    """An external program is not installed. The message says how to install it."""

    exit_status = 2


def convert_os_error(error: OSError) -> InputError:
    """Return `error` as an `InputError` that names its file, if it has one."""
    # A failed copy names the source first, but only the destination can run out of space.
    path = (error.errno == errno.ENOSPC and error.filename2) or error.filename
    path_prefix = f"{escape_single_line(path)}: " if path else ""
    return InputError(f"{path_prefix}{error.strerror or error}")


def combine_errors(errors: Sequence[tuple[str, LiteSealError]]) -> LiteSealError:
    """Merge `(name, error)` pairs into one error, which has the highest of their exit statuses."""
    lines = [escape_unprintable(f"{escape_single_line(name)}: {error}") for name, error in errors]
    combined = LiteSealError(
        lines[0] if len(lines) == 1 else "\n  ".join([f"{len(lines)} failures:", *lines])
    )
    combined.exit_status = max(error.exit_status for _, error in errors)
    return combined
