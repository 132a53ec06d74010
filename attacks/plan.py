"""Translates steps into injector operations on DRAM byte ranges, in the format of `injector/plan.h`."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from liteseal.attacks.scenario import Step
from liteseal.attacks.targets import ResolvedStep, StepError
from liteseal.cores.memory.layout import LINE_BYTES, Layout
from liteseal.soc.config import SoCConfig
from liteseal.support.sizes import MIB, format_size

# Records are stored in the simulator's memory. One record of all DRAM is always allowed.
MAX_RECORDED_BYTES = 256 * MIB


@dataclass(frozen=True)
class ByteRange:
    offset: int
    size: int


@dataclass(frozen=True)
class Span(ByteRange):
    source: int = 0
    pattern: bytes = b""
    records: tuple[int, ...] = ()


@dataclass(frozen=True)
class InjectorOperation:
    """One step on one SoC."""

    when: str
    number: int = 0
    nth: int = 1
    watched: tuple[int, ...] = ()
    action: str = "nothing"
    in_flight: bool = False
    line: int = 0
    spans: tuple[Span, ...] = ()


Trial = tuple[InjectorOperation, ...]


@dataclass(frozen=True)
class TraceWindow:
    open: int
    close: int


@dataclass(frozen=True)
class Plan:
    snapshots: bool = False
    record_bus: bool = False
    windows: tuple[TraceWindow, ...] = ()
    trials: tuple[Trial, ...] = ()

    def serialize(self, layout: Layout) -> str:
        block_zone = [layout.data_bytes, layout.block_stride, layout.block_bytes]
        tag_zone = [layout.tags_offset, layout.tag_stride, layout.tag_bits // 8]
        return (
            " ".join(_serialize_tokens([block_zone, tag_zone, dataclasses.astuple(self, tuple_factory=list)]))
            + "\n"
        )


def _serialize_tokens(value: object) -> Iterator[str]:
    """Yields the tokens of `value`. A list is a record of fields. A tuple or bytes has a length prefix."""
    if isinstance(value, tuple | bytes):
        yield str(len(value))
    if isinstance(value, list | tuple | bytes):
        for item in value:
            yield from _serialize_tokens(item)
    else:
        yield str(int(value) if isinstance(value, bool) else value)


def build_clean_operation(step: Step, watched: int | None, config: SoCConfig) -> InjectorOperation:
    """Returns the operation for `step` in a clean run: it fires, but has no effect unless it is a reset."""
    action = "reset" if step.do == "reset" else "nothing"
    if step.at.mark is not None:
        return InjectorOperation("mark", step.at.mark, step.at.nth, action=action)
    if watched is None:
        return InjectorOperation("cycle", step.at.get_cycle(config.protection) or 0, action=action)
    if step.at.read is not None:
        when, parts = "before-read", ["data"]
    else:
        # A write is dropped or aliased before it reaches DRAM, but recorded or modified afterwards.
        when, parts = "before-write" if step.do in ("drop", "alias") else "after-write", ["data", "tag"]
    line = watched // LINE_BYTES
    starts = tuple(
        byte_range.offset
        for part in parts
        for byte_range in get_part_ranges(part, range(line, line + 1), config)
    )
    return InjectorOperation(when, 0, step.at.nth, starts, action)


def translate_steps(resolved_steps: Sequence[ResolvedStep], config: SoCConfig) -> Trial:
    """Returns the operations for `resolved_steps`, omitting parts that `config` does not store in DRAM."""
    operations = []
    recorded_bytes, max_bytes = 0, max(MAX_RECORDED_BYTES, config.dram_bytes)
    for resolved_step in resolved_steps:
        spans = tuple(_build_spans(resolved_step, resolved_steps, config))
        recorded_bytes += sum(span.size for span in spans if resolved_step.step.do == "record")
        if recorded_bytes > max_bytes:
            raise StepError(
                f"the records take more than the limit of {format_size(max_bytes)}", resolved_step.index
            )
        operations.append(
            dataclasses.replace(
                build_clean_operation(resolved_step.step, resolved_step.watched, config),
                action=resolved_step.step.do,
                in_flight=resolved_step.step.in_flight,
                line=resolved_step.lines.start * LINE_BYTES,
                spans=spans,
            )
        )
    return tuple(operations)


def get_part_ranges(part: str, lines: range, config: SoCConfig) -> list[ByteRange]:
    """Returns the DRAM ranges of `part` for the data `lines`. Timestamps give one range per tree level."""
    layout = config.layout
    first, last = lines[0] * LINE_BYTES, lines[-1] * LINE_BYTES
    if part == "data":
        return [_make_inclusive_range(first, last, LINE_BYTES)]
    if not (config.memory.line_tags if part == "tag" else config.protection):
        return []
    if part == "tag":
        return [
            _make_inclusive_range(
                layout.get_tag_offset(first), layout.get_tag_offset(last), layout.tag_stride
            )
        ]
    levels = zip(layout.get_timestamp_path(first), layout.get_timestamp_path(last), strict=True)
    return [_make_inclusive_range(*level, layout.block_stride) for level in levels]


def _make_inclusive_range(first: int, last: int, stride: int) -> ByteRange:
    return ByteRange(first, last - first + stride)


def _build_spans(
    resolved_step: ResolvedStep, resolved_steps: Sequence[ResolvedStep], config: SoCConfig
) -> Iterator[Span]:
    if resolved_step.step.do == "replay":
        yield from _build_replay_spans(resolved_step, resolved_steps, config)
    elif resolved_step.step.do != "reset":
        for part in dict.fromkeys(resolved_step.step.touched_parts):
            ranges = get_part_ranges(part, resolved_step.lines, config)
            if resolved_step.step.do == "spoof":
                yield from (
                    _build_spoof_span(resolved_step, part, first_range, config) for first_range in ranges[:1]
                )
            elif resolved_step.source_lines:
                for target_range, source_range in zip(
                    ranges, get_part_ranges(part, resolved_step.source_lines, config), strict=True
                ):
                    yield Span(
                        target_range.offset,
                        min(target_range.size, source_range.size),
                        source=source_range.offset,
                    )
            else:
                yield from (Span(byte_range.offset, byte_range.size) for byte_range in ranges)


def _build_spoof_span(
    resolved_step: ResolvedStep, part: str, part_range: ByteRange, config: SoCConfig
) -> Span:
    """Returns a span that XORs the pattern into each line, tag or block of `part_range` at one offset."""
    xor, layout = resolved_step.step.xor, config.layout
    if part == "data":
        end = resolved_step.offset + max(len(xor), part_range.size - LINE_BYTES + min(len(xor), LINE_BYTES))
        return Span(
            resolved_step.offset,
            min(end, layout.data_bytes) - resolved_step.offset,
            pattern=xor.ljust(LINE_BYTES, b"\0"),
        )
    if part == "tag":
        pattern = xor[: config.tag_bits // 8].ljust(layout.tag_stride, b"\0")
    else:
        # A pattern may be as long as a line. In a shorter block, the excess wraps around.
        block = bytearray(layout.block_stride)
        for position, byte in enumerate(xor[:LINE_BYTES]):
            block[position % layout.block_bytes] |= byte
        pattern = bytes(block)
    return Span(part_range.offset, part_range.size, pattern=pattern)


def _build_replay_spans(
    resolved_step: ResolvedStep, resolved_steps: Sequence[ResolvedStep], config: SoCConfig
) -> Iterator[Span]:
    """Splits the target lines at record boundaries, so that each span has one set of records."""
    step = resolved_step.step
    records = [other for other in resolved_steps if other.step.do == "record"]
    edges = {
        edge
        for bounded_step in (resolved_step, *records)
        for edge in (bounded_step.lines.start, bounded_step.lines.stop)
    }
    for start, stop in pairwise(
        sorted(edge for edge in edges if resolved_step.lines.start <= edge <= resolved_step.lines.stop)
    ):
        covering_records = [record for record in records if start in record.lines]
        if not covering_records:
            subject = "it" if stop - start == len(resolved_step.lines) else "all of its lines"
            raise StepError(f"a replay of {step.target!r} with no record of {subject}", resolved_step.index)
        if missing := set(step.parts).difference(*(record.step.touched_parts for record in covering_records)):
            raise StepError(
                f"a replay of {step.target!r} with no record of its {min(missing)}", resolved_step.index
            )
        indices = tuple(record.index for record in covering_records)
        for part in dict.fromkeys(step.touched_parts):
            for byte_range in get_part_ranges(part, range(start, stop), config):
                yield Span(byte_range.offset, byte_range.size, records=indices)
