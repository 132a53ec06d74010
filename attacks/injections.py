"""Generates random injections, using the clean run's traffic to target lines that are later read."""

import bisect
import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from liteseal.attacks.events import BusTransfer, reassemble_lines
from liteseal.attacks.scenario import Step
from liteseal.cores.memory.layout import ARITY, LINE_BYTES, Layout
from liteseal.soc.config import MAIN_RAM_BASE
from liteseal.support.errors import InputError

# A step's keys in scenario file format, except for the trigger.
_StepKeys = dict[str, str | bool | list[str]]

ACTION_WEIGHTS = {"spoof": 8, "relocate": 3, "replay": 4, "drop": 2, "alias": 2}
# The fraction of injections that target a uniformly random written line and cycle.
UNTARGETED_FRACTION = 0.1
IN_FLIGHT_FRACTION = 0.2
_SPOOFED_PART_WEIGHTS = {"data": 6, "tag": 2, "timestamps": 2}
_MOVED_PARTS = (["data"], ["data", "tag"], ["data", "tag"], ["data", "tag", "timestamps"])


@dataclass(frozen=True, slots=True)
class VulnerabilityWindow:
    """The cycles from `start` to the read at `end`, during which `line` is unchanged in DRAM.

    `previous_interval` is the cycle range of the line's previous value, if `main` had begun by its end.
    """

    line: int
    start: int
    end: int
    previous_interval: tuple[int, int] | None = None


class DramTraffic:
    """The DRAM traffic of a clean run, as the vulnerability windows that injections can target."""

    def __init__(self, transfers: Iterable[BusTransfer], layout: Layout, cycles: int) -> None:
        self.layout, self.cycles = layout, cycles
        self.read_cycles: list[int] = []
        self.line_windows: list[VulnerabilityWindow] = []
        self.block_windows: list[VulnerabilityWindow] = []
        writes: dict[int, list[int]] = defaultdict(list)
        for transfer in reassemble_lines(transfers, layout):
            # Lines are numbered first, and then the blocks of each level.
            level, index = layout.find_level_and_index(transfer.offset)
            line = sum(layout.level_lines[:level]) + index
            if transfer.write:
                writes[line].append(transfer.cycle)
            elif 0 < transfer.cycle < cycles:
                self._add_read(line, transfer.cycle, writes.get(line, []))
        self.written_lines = sorted(line for line in writes if line < layout.level_lines[0])
        self.rewritten_windows = [window for window in self.line_windows if window.previous_interval]

    def _add_read(self, line: int, cycle: int, writes: list[int]) -> None:
        data_lines, blocks = self.layout.level_lines[:2]
        if line < data_lines:
            self.read_cycles.append(cycle)
        if not writes or line >= data_lines + blocks:
            return
        previous = max(writes[-2], 0) if len(writes) > 1 else 0
        previous_interval = (previous, writes[-1]) if writes[-1] > 0 else None
        window = VulnerabilityWindow(line, max(writes[-1], 0), cycle, previous_interval)
        (self.line_windows if line < data_lines else self.block_windows).append(window)

    def map_cycle(self, cycle: int, other: DramTraffic) -> int:
        """Maps `cycle` to the cycle of equal read progress in `other`, the same program on another SoC."""
        source_cycles, target_cycles = (
            [0, *self.read_cycles, self.cycles],
            [0, *other.read_cycles, other.cycles],
        )
        rank = min(bisect.bisect_right(source_cycles, cycle), len(source_cycles) - 1) - 1
        position = rank + (cycle - source_cycles[rank]) / max(
            source_cycles[rank + 1] - source_cycles[rank], 1
        )
        target_rank, fraction = divmod(position * (len(target_cycles) - 1) / (len(source_cycles) - 1), 1)
        low, high = (
            target_cycles[int(target_rank)],
            target_cycles[min(int(target_rank) + 1, len(target_cycles) - 1)],
        )
        return min(int(low + fraction * (high - low)), other.cycles - 1)


def generate_steps(protected: DramTraffic, unprotected: DramTraffic, seed: int, number: int) -> list[Step]:
    """Returns the steps of injection `number`. They depend on `seed`, but not on the campaign size."""
    if not protected.line_windows or len(protected.written_lines) < 2:
        raise InputError("no injection target: the program reads nothing from DRAM after main begins")
    steps = _StepGenerator(protected, random.Random(f"{seed}/{number}")).generate()
    return [
        Step.model_validate(
            {"at": {"cycle": cycle, "unprotected_cycle": protected.map_cycle(cycle, unprotected)}, **step}
        )
        for cycle, step in steps
    ]


class _StepGenerator:
    def __init__(self, traffic: DramTraffic, rng: random.Random) -> None:
        self.traffic, self.rng = traffic, rng
        self.targeted = rng.random() >= UNTARGETED_FRACTION

    def generate(self) -> list[tuple[int, _StepKeys]]:
        action = self._choose_weighted(ACTION_WEIGHTS)
        if action == "spoof":
            return [self._generate_spoof()]
        needs_rewrite = action in ("replay", "drop")
        window = self._choose_window(
            self.traffic.rewritten_windows if needs_rewrite else self.traffic.line_windows
        )
        cycle = self._choose_cycle(window.start, window.end)
        step: _StepKeys = {
            "do": action,
            "target": _format_address(window.line),
            "parts": self.rng.choice(_MOVED_PARTS),
        }
        if not needs_rewrite:
            other_lines = [
                line for line in self.rng.sample(self.traffic.written_lines, 2) if line != window.line
            ]
            step["from" if action == "relocate" else "with"] = _format_address(other_lines[0])
            return [(cycle, step if action == "alias" else self._randomize_in_flight(step))]
        record_cycle = self._choose_cycle(*(window.previous_interval or (0, cycle + 1)))
        if action == "drop":
            return [(record_cycle, step)]
        return [
            (record_cycle, {"do": "record", "target": step["target"]}),
            (cycle, self._randomize_in_flight(step)),
        ]

    def _generate_spoof(self) -> tuple[int, _StepKeys]:
        traffic, part = self.traffic, self._choose_weighted(_SPOOFED_PART_WEIGHTS)
        if part == "timestamps" and traffic.block_windows and self.targeted:
            window = self.rng.choice(traffic.block_windows)
            line = (window.line - traffic.layout.level_lines[0]) * ARITY
        else:
            window = self._choose_window(traffic.line_windows)
            line = window.line
        size = traffic.layout.tag_bits // 8 if part == "tag" else LINE_BYTES
        position = self.rng.randrange(size)
        if self.rng.random() < 0.5:
            xor = bytes([1 << self.rng.randrange(8)])
        else:
            xor = bytes(self.rng.randrange(1, 256) for _ in range(self.rng.randint(1, size - position)))
        # The target selects the byte only in data. For a tag or a block, the pattern starts at byte 0.
        target, xor = (
            (_format_address(line, position), xor)
            if part == "data"
            else (_format_address(line), bytes(position) + xor)
        )
        step: _StepKeys = {"do": "spoof", "target": target, "xor": xor.hex(), "parts": [part]}
        return self._choose_cycle(window.start, window.end), self._randomize_in_flight(step)

    def _choose_window(self, windows: list[VulnerabilityWindow]) -> VulnerabilityWindow:
        if self.targeted:
            return self.rng.choice(windows or self.traffic.line_windows)
        return VulnerabilityWindow(self.rng.choice(self.traffic.written_lines), 0, self.traffic.cycles)

    def _choose_cycle(self, start: int, end: int) -> int:
        return self.rng.randrange(start, max(end, start + 1))

    def _randomize_in_flight(self, step: _StepKeys) -> _StepKeys:
        return step | {"in_flight": True} if self.rng.random() < IN_FLIGHT_FRACTION else step

    def _choose_weighted(self, weights: dict[str, int]) -> str:
        return self.rng.choices(list(weights), list(weights.values()))[0]


def _format_address(line: int, byte: int = 0) -> str:
    return f"{MAIN_RAM_BASE + line * LINE_BYTES + byte:#x}"
