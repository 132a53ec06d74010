"""The ten bundled workloads, representative of a small embedded system.

They are modelled on MiBench (Guthaus et al., 2001), and written from the algorithms. Each is one C file in
this directory. `cases` generates its inputs from a seed, at one of three sizes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from liteseal.benchmarks.programs.snapshots import Snapshot
from liteseal.benchmarks.programs.workload import Workload
from liteseal.benchmarks.workloads import cases
from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.support.errors import InputError
from liteseal.support.text import format_suggestion

SIZES = ("tiny", "small", "large")
DEFAULT_SEED = 1
_BLOWFISH_WORDS = 18 + 4 * 256


@dataclass(frozen=True)
class _Definition:
    generate_case: Callable[[Random, int], cases.WorkloadCase]
    # The scale argument of `generate_case` for each of SIZES.
    scales: tuple[int, int, int]


_DEFINITIONS = {
    "aes": _Definition(cases.generate_aes, (1_500, 36_000, 360_000)),
    "basicmath": _Definition(cases.generate_basicmath, (4, 80, 800)),
    "bitcount": _Definition(cases.generate_bitcount, (400, 8_000, 80_000)),
    "blowfish": _Definition(cases.generate_blowfish, (500, 22_000, 240_000)),
    "crc32": _Definition(cases.generate_crc32, (16_000, 320_000, 3_200_000)),
    "ecc": _Definition(cases.generate_ecc, (8, 512, 5_120)),
    "fft": _Definition(cases.generate_fft, (16, 256, 2_048)),
    "patricia": _Definition(cases.generate_patricia, (20, 480, 4_800)),
    "qsort": _Definition(cases.generate_qsort, (150, 5_000, 40_000)),
    "sha1": _Definition(cases.generate_sha1, (4_000, 90_000, 900_000)),
}
NAMES = tuple(_DEFINITIONS)


def generate_case(name: str, size: str = "tiny", seed: int = DEFAULT_SEED) -> cases.WorkloadCase:
    for value, choices, kind in ((name, NAMES, "workload"), (size, SIZES, "size")):
        if value not in choices:
            raise InputError(f"no {kind} {value!r}{format_suggestion(value, choices)}")
    definition = _DEFINITIONS[name]
    return definition.generate_case(Random(f"{name} {seed}"), definition.scales[SIZES.index(size)])


def get_source(name: str) -> tuple[Path, tuple[str, ...]]:
    """Return the C file of workload `name` and its compiler flags."""
    flags = (
        [f"-DPI_WORDS={','.join(map(hex, _compute_pi_words(_BLOWFISH_WORDS)))}"] if name == "blowfish" else []
    )
    return Path(__file__).with_name(f"{name}.c"), tuple(flags)


def build_workload(name: str, size: str = "tiny", seed: int = DEFAULT_SEED) -> Workload:
    """Compile workload `name`, and generate its inputs for `size` from `seed`."""
    case = generate_case(name, size, seed)
    path, flags = get_source(name)
    elf = compile_program([path.name], flags, cwd=path.parent).read_bytes()
    args = tuple(map(str, case.args))
    return Workload(name, elf, name, args, Snapshot.from_files(case.files), expected=case.expected)


def _compute_pi_words(count: int) -> list[int]:
    """The first 32-bit words of the fraction of pi, by Machin's formula."""
    one = 1 << 32 * (count + 1)  # An extra word absorbs the rounding errors.

    def compute_arccot(x: int) -> int:
        total, power, divisor = 0, one // x, 1
        while power:
            total += power // divisor if divisor % 4 == 1 else -(power // divisor)
            power, divisor = power // (x * x), divisor + 2
        return total

    pi = 16 * compute_arccot(5) - 4 * compute_arccot(239)
    return [pi >> 32 * (count - index) & 0xFFFF_FFFF for index in range(count)]
