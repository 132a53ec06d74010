"""Checks what leaks to an attacker who only probes the DRAM bus or dumps the DRAM.

The unprotected SoC writes the same lines in plaintext, so its recording gives the exact values to search for
in the protected SoC's recording. Further checks search for the key, for repeated ciphertext, and for pad
reuse, which would reveal the XOR of two plaintexts.
"""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from liteseal.attacks.events import BusTransfer, reassemble_lines
from liteseal.attacks.plan import ByteRange, InjectorOperation, Plan
from liteseal.attacks.runs import VictimSetup, run_locally
from liteseal.attacks.victim import build_bundled_victim, get_program
from liteseal.benchmarks.programs.workload import Workload
from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.sim.jobs.runner import Job, Runner
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.support.errors import LiteSealError

BLOCK_BYTES = 16
# The victim's last mark, where the SoC is reset so that the checks also span two boots.
_RESET = InjectorOperation("mark", 2, action="reset")


@dataclass(frozen=True)
class BusRecording:
    """The victim's traffic on one SoC. `known_writes` are the writes to its `picture` and `notes`."""

    line_writes: list[BusTransfer]
    known_writes: list[BusTransfer]
    # Every 16-byte block on the bus, and in the DRAM dump.
    bus_blocks: set[bytes]
    dump_blocks: set[bytes]
    picture: bytes
    keys: tuple[bytes, ...]


@dataclass(frozen=True)
class LeakCheck:
    """The number of items examined, and the number that leaked on each SoC."""

    name: str
    examined: int
    protected: int
    unprotected: int | None


@dataclass(frozen=True)
class PassiveResult:
    checks: list[LeakCheck]
    # The picture in each SoC's DRAM dump: square, one byte per pixel.
    protected_picture: bytes
    unprotected_picture: bytes

    @property
    def leaks(self) -> list[LeakCheck]:
        return [check for check in self.checks if check.protected]


def run_passive_checks(config: SoCConfig, seed: int, runner: Runner) -> PassiveResult:
    victim = build_bundled_victim("picture")
    setups = (
        VictimSetup(config.replace(protection=protection), victim, seed) for protection in (True, False)
    )
    jobs = [Job("passive checks", record_victim, (setup,)) for setup in setups]
    protected, plain = (job.get_value() for job in run_locally(runner, jobs, "passive"))
    return PassiveResult(check_leaks(protected, plain), protected.picture, plain.picture)


def record_victim(setup: VictimSetup) -> BusRecording:
    picture, notes = _get_variable_range(setup.victim, "picture"), _get_variable_range(setup.victim, "notes")
    with tempfile.TemporaryDirectory() as temporary_directory:
        dump_directory = Path(temporary_directory)
        _, run, transfers = setup.run_clean(Plan(record_bus=True, trials=((_RESET,),)), dump=dump_directory)
        dram = (dump_directory / "dram.bin").read_bytes()
    line_writes = [line for line in reassemble_lines(transfers, setup.config.layout) if line.write]
    return BusRecording(
        line_writes,
        [
            line
            for line in line_writes
            if any(0 <= line.offset - variable.offset < variable.size for variable in (picture, notes))
        ],
        set(_split_blocks(transfer.data for transfer in transfers)),
        set(_split_blocks([dram])),
        dram[picture.offset : picture.offset + picture.size],
        run.result.keys,
    )


def check_leaks(protected: BusRecording, plain: BusRecording) -> list[LeakCheck]:
    """Runs each check on both recordings. `plain`, from the unprotected SoC, is the known plaintext."""
    # Exclude the zero block, which is also the content of unwritten DRAM.
    secrets = set(_split_blocks(line.data for line in plain.line_writes)) - {bytes(BLOCK_BYTES)}
    keys = {variant for key in protected.keys for variant in (key, key[::-1])}
    written_blocks = [
        list(_split_blocks(line.data for line in recording.line_writes)) for recording in (protected, plain)
    ]
    pads = [
        list(_split_blocks(recover_pads(recording.known_writes, plain.known_writes)))
        for recording in (protected, plain)
    ]
    return [
        LeakCheck(
            "plaintext on the bus",
            len(secrets),
            len(secrets & protected.bus_blocks),
            len(secrets & plain.bus_blocks),
        ),
        LeakCheck(
            "plaintext in the dump",
            len(secrets),
            len(secrets & protected.dump_blocks),
            len(secrets & plain.dump_blocks),
        ),
        LeakCheck(
            "key on the bus or in the dump",
            len(protected.keys),
            len(keys & (protected.bus_blocks | protected.dump_blocks)),
            None,
        ),
        LeakCheck(
            "ciphertext repeated",
            len(written_blocks[0]),
            count_repeats(written_blocks[0]),
            count_repeats(written_blocks[1]),
        ),
        LeakCheck("pad reused", len(pads[0]), count_repeats(pads[0]), count_repeats(pads[1])),
    ]


def recover_pads(writes: Sequence[BusTransfer], plain_writes: Sequence[BusTransfer]) -> Iterator[bytes]:
    """Yields each line of `writes` XORed with the corresponding line of `plain_writes`."""
    sealed_lines, plain_lines = (
        sorted(transfers, key=lambda line: line.offset) for transfers in (writes, plain_writes)
    )
    if [line.offset for line in sealed_lines] != [line.offset for line in plain_lines]:
        raise LiteSealError("the two SoCs wrote the victim's lines a different number of times")
    for sealed, plain in zip(sealed_lines, plain_lines, strict=True):
        yield (int.from_bytes(sealed.data) ^ int.from_bytes(plain.data)).to_bytes(LINE_BYTES)


def count_repeats(blocks: Iterable[bytes]) -> int:
    return sum(count - 1 for count in Counter(blocks).values())


def _split_blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        yield from (chunk[start : start + BLOCK_BYTES] for start in range(0, len(chunk), BLOCK_BYTES))


def _get_variable_range(victim: Workload, name: str) -> ByteRange:
    symbol = get_program(victim).find_symbol(name)
    return ByteRange(symbol.address - MAIN_RAM_BASE, symbol.size)
