"""Parsers for the injector's output: the event log and the DRAM bus recording."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from liteseal.cores.memory.layout import LINE_BYTES, Layout
from liteseal.sim.runs import EXIT_STATUS, Ending, Result


@dataclass(frozen=True)
class InjectorEvent:
    """An entry of the event log. `cycle` counts from the first entry to `main`.

    | `kind` | `values` |
    | --- | --- |
    | main, lock, end | |
    | mark | mark number, occurrence count, address argument |
    | step | step index, whether the target line is cached |
    | unrecorded | index of a replay step that has no record |
    | damaged, overwritten | DRAM starts, or stops, differing from what the SoC wrote |
    | bad-read | offset of the first corrupted word that the SoC reads from a line |
    | line-read | offset of a step's data line, at its next read |
    | trap | mcause, mepc, mtval |
    | stuck | the engine is locked, and the program's trap handler cannot run |
    """

    cycle: int
    kind: str
    values: tuple[int, ...] = (0, 0, 0)


@dataclass(frozen=True, slots=True)
class BusTransfer:
    """Consecutive bytes of one line on the DRAM bus. `cycle` is that of the first word, from `main`."""

    cycle: int
    write: bool
    offset: int
    data: bytes


@dataclass(frozen=True)
class ObservedRun:
    """A run under the injector. `origin` is the cycle since power-on at which `main` first began."""

    result: Result
    events: tuple[InjectorEvent, ...]
    origin: int = 0

    @classmethod
    def read(cls, directory: Path, result: Result) -> ObservedRun:
        rows = [row.split() for row in (directory / "events").read_text().splitlines()]
        origin = next((int(row[0]) for row in rows if row[1] == "main"), 0)
        if result.violation and any(row[1] == "stuck" for row in rows):
            result = replace(result, ending=Ending.VIOLATION, exit=EXIT_STATUS[Ending.VIOLATION])
        events = (
            InjectorEvent(int(cycle) - origin, kind, tuple(map(int, values))) for cycle, kind, *values in rows
        )
        return cls(result, tuple(events), origin)

    def get_events(self, kind: str) -> list[InjectorEvent]:
        return [event for event in self.events if event.kind == kind]

    @property
    def cycles(self) -> int:
        """The total cycle count of the run, across resets."""
        return self.events[-1].cycle

    @property
    def fired_steps(self) -> set[int]:
        return {event.values[0] for event in self.get_events("step")}

    @property
    def marks(self) -> dict[tuple[int, int], int]:
        return {(event.values[0], event.values[1]): event.values[2] for event in self.get_events("mark")}


def read_bus_transfers(directory: Path, origin: int) -> Iterator[BusTransfer]:
    with (directory / "bus").open() as rows:
        for cycle, direction, offset, data in filter(None, map(str.split, rows)):
            yield BusTransfer(int(cycle) - origin, direction == "w", int(offset), bytes.fromhex(data))


def reassemble_lines(transfers: Iterable[BusTransfer], layout: Layout) -> Iterator[BusTransfer]:
    """Joins `transfers` into complete lines and timestamp blocks, since a read can interrupt a write.

    Omits line tags and aborted reads.
    """
    partial_transfers: dict[tuple[bool, int], BusTransfer] = {}
    for fragment in transfers:
        offset, remaining_data = fragment.offset, fragment.data
        while remaining_data and offset < layout.tags_offset:
            level, index = layout.find_level_and_index(offset)
            start, size = layout.get_offset(level, index), layout.block_bytes if level else LINE_BYTES
            capacity = start + (layout.block_stride if level else LINE_BYTES) - offset
            merged = BusTransfer(fragment.cycle, fragment.write, offset, remaining_data[:capacity])
            if (previous := partial_transfers.pop((fragment.write, start), None)) and offset != start:
                merged = BusTransfer(
                    previous.cycle, fragment.write, previous.offset, previous.data + merged.data
                )
            if len(merged.data) >= size:
                yield merged
            else:
                partial_transfers[fragment.write, start] = merged
            offset, remaining_data = offset + capacity, remaining_data[capacity:]
