"""SM3 benchmarks and known-answer tests for `liteseal cores`.

The core is measured in isolation and then from C, for comparison with Zheng et al. (2020).
"""

from collections.abc import Sequence

from liteseal.benchmarks.accelerators import calls
from liteseal.benchmarks.accelerators.calls import OK, Call, CallResponse, DigestCase, Function
from liteseal.benchmarks.accelerators.measurements import (
    MESSAGE_BYTES,
    CoreDesign,
    TimingBenchmark,
    measure_code_size,
    measure_designs,
    measure_timings,
    measure_uncached_timings,
)
from liteseal.benchmarks.accelerators.parts import Section, Target, VectorFormat
from liteseal.benchmarks.accelerators.streams import build_command
from liteseal.cores.port.registers import RegisterPort
from liteseal.cores.sm3.core import SM3, SM3Operation

_BLOCKS = MESSAGE_BYTES // 64


def measure_core(target: Target) -> Section:
    core_designs = [
        CoreDesign(
            "sm3_core",
            "Core",
            SM3,
            build_command(SM3Operation.BLOCK, bytes(64)),
            "Zheng: 69 cycles, 18,087 gates",
        ),
        CoreDesign("sm3_wrapped", "With queues and registers", lambda: RegisterPort(SM3())),
    ]
    return measure_designs(
        target, "SM3: the core alone", core_designs, {}, note="Zheng's gates are those of a 110 nm ASIC."
    )


def measure_from_c(target: Target) -> Section:
    benchmarks = [
        TimingBenchmark("sm3", "sm3_block", "Hash, a 64-byte block", _BLOCKS),
        TimingBenchmark("sm3_hmac", "sm3_hmac_block", "HMAC, a block", _BLOCKS),
        TimingBenchmark(
            "sm3_short", "sm3_32_bytes", "Hash of 32 bytes", published="Zheng: 1.7x for one hash"
        ),
        TimingBenchmark("sm3_kdf", "sm3_kdf_128_bytes", "KDF, 128 bytes out"),
    ]
    return measure_timings(
        target, "SM3: from C", benchmarks, "A block is a 64th of one whole call on 4 KiB in the cache."
    )


def measure_uncached(target: Target) -> Section:
    return measure_uncached_timings(target, "SM3", {"sm3": "Hash"})


def measure_size(target: Target) -> Section:
    return measure_code_size("sm3", "SM3: code size", "Hash")


def check_digests(target: Target, cases: Sequence[DigestCase]) -> list[bool | None]:
    backend = calls.get_backend(target)
    return calls.check_cases(
        target,
        [[(Call(Function.SM3, case.message, backend), CallResponse(OK, case.digest))] for case in cases],
    )


PARTS = [measure_core, measure_from_c, measure_uncached, measure_size]
VECTORS = {"sm3": VectorFormat(DigestCase, check_digests)}
