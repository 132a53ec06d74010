"""Defines a board build's `report.json`: the configuration, resource usage and timing."""

from typing import Literal

from pydantic import ConfigDict, Field

from liteseal.boards.flash import OwnerSummary
from liteseal.soc.result_file import ResultFile
from liteseal.support.reports.records import Omissible, Record


class ClockTiming(Record):
    """A clock's required and achieved frequencies."""

    clock_mhz: float
    fmax_mhz: float


class CriticalPath(Record):
    """The start and end cells of the system clock's critical path."""

    start: str = Field(validation_alias="from", serialization_alias="from")
    end: str = Field(validation_alias="to", serialization_alias="to")


class BuildReport(ResultFile):
    """Each step of the flow sets its own fields, so a build that stops early leaves the rest unset."""

    model_config = ConfigDict(frozen=False)

    kind: Literal["build"] = "build"
    board: str
    device: str
    revision: str
    seed: int
    clock_mhz: float
    # From synthesis.
    lut: int | None = None
    ff: int | None = None
    bram: int | None = None
    dsp: int | None = None
    ring_oscillators: Omissible[int] = None
    # From place and route.
    fmax_mhz: float | None = None
    timing_met: bool | None = None
    clocks: Omissible[dict[str, ClockTiming]] = None
    critical_path: CriticalPath | None = None
    # The file name. Set only if the design meets timing.
    bitstream: str | None = None
    # Set only for a board that boots from flash.
    owner: Omissible[OwnerSummary] = None
