"""Prints the manual's table of boards. `make boards` runs this module.

It builds every board with and without protection, so the difference is the engine's cost in area and clock
frequency.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from liteseal.boards.catalog import BOARDS, Target, resolve_target
from liteseal.boards.flow import REPORT_FILE, build_target
from liteseal.boards.progress import DesignError
from liteseal.boards.report import BuildReport
from liteseal.support.errors import LiteSealError

# Common devices that are not their board's default.
_EXTRA_DEVICES = {"ulx3s": "45F", "arty": "A7-35"}
_METRIC_COLUMNS = ("LUT", "FF", "BRAM", "DSP", "Clock", "Fmax")


def list_builds() -> Iterator[tuple[str, Target]]:
    """Yield (directory name, target): each board's default, then no accelerators, then no protection."""
    for board in BOARDS:
        default = resolve_target(board)
        yield board, default
        no_accelerators = {"accelerators": "none"}
        if default.config.accelerators:
            yield f"{board}-no-accelerators", resolve_target(board, options=no_accelerators)
        yield f"{board}-unprotected", resolve_target(board, options=no_accelerators | {"protection": "off"})
        if device := _EXTRA_DEVICES.get(board):
            yield f"{board}-{device.lower()}", resolve_target(board, device=device)


def format_table(reports: list[BuildReport]) -> str:
    rows = [["Board", "Protection", "Accelerators", *_METRIC_COLUMNS], ["---"] * (3 + len(_METRIC_COLUMNS))]
    for report in reports:
        values = (report.lut, report.ff, report.bram, report.dsp, report.clock_mhz, report.fmax_mhz)
        metrics = ["-" if value is None else f"{value:,g}" for value in values]
        protection = "on" if report.config.protection else "off"
        accelerators = "+".join(report.config.accelerators) or "none"
        rows.append([f"`{report.board}` {report.device}", protection, accelerators, *metrics])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main(output_directory: Path) -> int:
    reports, status = [], 0
    for name, target in list_builds():
        print(name, file=sys.stderr)
        try:
            build_target(target, output_directory / name)
        except LiteSealError as error:
            print(f"error: {error}", file=sys.stderr)
            status = max(status, error.exit_status)
            # Any other failure may leave the report of an earlier build.
            if not isinstance(error, DesignError):
                continue
        reports.append(BuildReport.read(output_directory / name / REPORT_FILE))
    print(format_table(reports))
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else "build")))
