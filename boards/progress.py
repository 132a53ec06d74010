"""Runs a long step of the flow, and displays its progress.

The tools' output is verbose, so it goes to a log file. The tail of the log is polled to report the current
phase and to detect a stalled router.
"""

import math
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from liteseal.support import tools
from liteseal.support.errors import LiteSealError

_NON_TTY_POLL_SECONDS = 30
_TAIL_BYTES = 8192
_REMAINING_ARCS_PATTERN = r"^Info: +\d+ \|[ \d]+\|[ \d]+\| *(\d+)\|"
# nextpnr has no timeout for a congested design.
STALL_TIMEOUT_SECONDS = 20 * 60
# Maps log lines of Yosys and nextpnr to progress messages.
_PROGRESS_PATTERNS = {
    r"^[\d.]+ Executing (\w+) pass": "pass {}",
    r"^Info: Packing": "packing",
    r"^Info: +at iteration #(\d+), type": "placing, iteration {}",
    r"^Info: +at iteration #(\d+): temp": "refining the placement, iteration {}",
    r"^Info: +'.*' is routed using segments": "routing the long nets",
    _REMAINING_ARCS_PATTERN: "routing, {} arcs left",
}


class DesignError(LiteSealError):
    """The tools worked, but the design does not fit, cannot be routed or misses timing."""


class CongestionError(DesignError):
    """The router stalled on this placement."""


class StallDetector:
    """Reports a stall if the remaining arcs have not decreased by 1% within `STALL_TIMEOUT_SECONDS`."""

    def __init__(self) -> None:
        self._remaining_arcs, self._last_progress_time = math.inf, math.inf

    def has_stalled(self, lines: list[str], now: float) -> bool:
        match = re.match(_REMAINING_ARCS_PATTERN, lines[-1]) if lines else None
        if match and int(match[1]) < 0.99 * self._remaining_arcs:
            self._remaining_arcs, self._last_progress_time = int(match[1]), now
        return match is not None and now - self._last_progress_time > STALL_TIMEOUT_SECONDS


def run_step(title: str, command: tools.Command, directory: Path, log_path: Path) -> None:
    """Run `command` in `directory`, with its output in `log_path`. Raise `LiteSealError` if it fails.

    Progress is one updating line on a terminal, and a line per polling interval otherwise.
    """
    is_terminal = sys.stderr.isatty()
    start_time = time.monotonic()

    def print_progress(state: str, end: str) -> None:
        minutes, seconds = divmod(round(time.monotonic() - start_time), 60)
        line = f"{title} [{minutes}:{seconds:02}] {state}".rstrip()
        print(
            f"\r\x1b[K{line}" if is_terminal else line,
            end=end if is_terminal else "\n",
            file=sys.stderr,
            flush=True,
        )

    stall_detector = StallDetector()
    print_progress("", "")
    with log_path.open("wb") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.STDOUT}
        with tools.spawn_process(command, cwd=directory, **streams) as process:
            while process.returncode is None:
                try:
                    process.wait(timeout=1 if is_terminal else _NON_TTY_POLL_SECONDS)
                except subprocess.TimeoutExpired:
                    lines = _read_tail(log_path)
                    print_progress(parse_progress(lines), "")
                    if stall_detector.has_stalled(lines, time.monotonic()):
                        print_progress("stalled", "\n")
                        raise CongestionError(
                            f"the design is too congested to route (see {log_path}): "
                            "try another --seed, or fewer --accelerators"
                        ) from None
    print_progress("failed" if process.returncode else "done", "\n")
    if process.returncode < 0:
        cause = signal.strsignal(-process.returncode)
        raise LiteSealError(
            f"{title} failed (see {log_path}): {Path(command[0]).name} ended by a signal: {cause}"
        )
    if process.returncode:
        lines = _read_tail(log_path)
        causes = [line for line in lines if "error" in line.lower()[:40]] or lines[-5:]
        raise LiteSealError(f"{title} failed (see {log_path}):\n" + "\n".join(causes[-5:]))


def parse_progress(lines: list[str]) -> str:
    for line in reversed(lines):
        for pattern, text in _PROGRESS_PATTERNS.items():
            if match := re.match(pattern, line):
                return text.format(*match.groups())
    return ""


def _read_tail(log_path: Path) -> list[str]:
    with log_path.open("rb") as file:
        file.seek(max(log_path.stat().st_size - _TAIL_BYTES, 0))
        return file.read().decode(errors="replace").splitlines()
