"""The four measurements that SM3, SM4 and Ascon share.

`measure_designs` reports the cycles and area of an isolated core. `measure_timings` reports the cycles of a
call from C, including bus and driver, against the software backend. `measure_uncached_timings` does so for
a message that is fetched from DRAM. `measure_code_size` reports what each backend adds to a program.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from amaranth.lib.wiring import Component

from liteseal.benchmarks.accelerators.parts import PROGRAMS, Section, Target
from liteseal.benchmarks.accelerators.streams import CoreStreams, StreamCommand
from liteseal.cores.port.protocol import CommandCore
from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.firmware.toolchain.program import Program
from liteseal.soc.area import area
from liteseal.support.reports.tables import Column, Table
from liteseal.support.sizes import MIB

MESSAGE_BYTES = 4096


@dataclass(frozen=True)
class TimingBenchmark:
    """A benchmark of `programs/timing.c`. Its cycle count is divided by `units` and reported as `key`."""

    name: str
    key: str
    label: str
    units: int = 1
    published: str = ""


def measure_timings(
    target: Target, title: str, benchmarks: Sequence[TimingBenchmark], note: str = ""
) -> Section:
    """Time each of `benchmarks` from C, with the hardware and the software backend."""
    stdout = target.run_program(PROGRAMS / "timing.c", args=[benchmark.name for benchmark in benchmarks])
    counts = {
        (name, backend): int(count) for name, backend, count in map(str.split, stdout.decode().splitlines())
    }
    cycles: dict[str, float] = {}
    rows = []
    for benchmark in benchmarks:
        hardware, software = (
            counts[benchmark.name, backend]
            if benchmark.units == 1
            else round(counts[benchmark.name, backend] / benchmark.units, 1)
            for backend in ("hardware", "software")
        )
        cycles |= {benchmark.key: hardware, f"{benchmark.key}_software": software}
        rows.append([benchmark.label, hardware, software, software / hardware, benchmark.published])
    columns = [Column("Cycles"), *_BACKEND_COLUMNS, Column("Speed-up", "{:.1f}x"), Column("Published")]
    return Section(cycles=cycles, tables=[Table(title, columns, rows, note=note)])


def measure_uncached_timings(target: Target, title: str, labels: Mapping[str, str]) -> Section:
    """Time the hardware backend on 1 MiB, for each function of `programs/uncached.c` in `labels`."""
    stdout = target.run_program(PROGRAMS / "uncached.c", args=list(labels))
    counts = {name: int(count) for name, count in map(str.split, stdout.decode().splitlines())}
    rows = [[labels[name], count, count / MIB] for name, count in counts.items()]
    columns = [Column("One call"), Column("Cycles", "{:,}"), Column("Cycles a byte", "{:.2f}")]
    return Section(
        cycles={f"{name}_1m_uncached": count for name, count in counts.items()},
        tables=[Table(f"{title}: from C, 1 MiB that is not in the cache", columns, rows)],
    )


def measure_code_size(algorithm: str, title: str, label: str, published: str = "") -> Section:
    """Measure the bytes that each backend of `algorithm` adds to an empty program, as Wang et al. do."""

    def get_program_size(*definitions: str) -> int:
        program = Program.read(compile_program([PROGRAMS / "footprint.c"], definitions))
        return sum(symbol.size for symbol in program.symbols)

    hardware, software = (
        get_program_size(f"-D{algorithm.upper()}={algorithm}_{backend}") - get_program_size()
        for backend in ("hardware", "software")
    )
    columns = [
        Column("Bytes of code and data"),
        *_BACKEND_COLUMNS,
        Column("Change", "{:+.0%}"),
        Column("Published"),
    ]
    table = Table(title, columns, [[label, hardware, software, hardware / software - 1, published]])
    return Section(code_bytes={algorithm: hardware, f"{algorithm}_software": software}, tables=[table])


@dataclass(frozen=True)
class CoreDesign:
    """A core to synthesise, reported as `key`. If `block` is set, its cycles per block are measured too."""

    key: str
    label: str
    build: Callable[[], Component]
    block: StreamCommand | None = None
    published: str = ""


def measure_designs(
    target: Target, title: str, core_designs: Iterable[CoreDesign], aliases: Mapping[str, str], note: str
) -> Section:
    """Measure `core_designs` in isolation. `aliases` maps extra result keys to the key of a design."""
    cycles, areas, rows = {}, {}, []
    for design in core_designs:
        if design.block:
            core = design.build()
            assert isinstance(core, CommandCore), f"{design.key}: timing needs a CommandCore's streams"
            cycles[f"{design.key}_block"] = CoreStreams(core).measure_cycles_per_block(design.block)
        if target.area:
            areas[design.key] = area(design.build())
        cells = (areas[design.key].lut, areas[design.key].ff) if target.area else (None, None)
        rows.append([design.label, cycles.get(f"{design.key}_block"), *cells, design.published])
    cycles |= {alias: cycles[f"{key}_block"] for alias, key in aliases.items()}
    numeric_columns = [Column("Cycles a block", "{:g}"), Column("LUT4", "{:,}"), Column("Flip-flops", "{:,}")]
    table = Table(title, [Column("Design"), *numeric_columns, Column("Published")], rows, note=note)
    return Section(cycles=cycles, area=areas, tables=[table])


_BACKEND_COLUMNS = (Column("Hardware", "{:,}"), Column("Software", "{:,}"))
