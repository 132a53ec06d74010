"""Messages to the user on standard error.

Messages quote file names and other user input. Control characters in those could send commands to the
terminal or hide part of the message, so they are escaped.
"""

import sys

from liteseal.support.text import escape_unprintable


def print_stderr(text: str) -> None:
    """Print `text` and its newline in one write, so that lines of parallel jobs do not interleave."""
    sys.stderr.write(f"{escape_unprintable(text)}\n")
    sys.stderr.flush()


def print_notice(text: str) -> None:
    """Print a status message with a prefix that distinguishes it from the simulated program's stderr."""
    print_stderr(f"liteseal: {text}")
