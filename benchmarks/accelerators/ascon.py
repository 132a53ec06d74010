"""Ascon benchmarks and known-answer tests for `liteseal cores`.

The core is measured in isolation and then from C. Two more parts reproduce the benchmarks of Wang et al.
(2022), with their results for comparison: the time for 1,089 short messages, and the code size.
"""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from pydantic import Field

from liteseal.benchmarks.accelerators import calls
from liteseal.benchmarks.accelerators.calls import (
    OK,
    AeadCase,
    Block,
    Call,
    CallResponse,
    DigestCase,
    Expectation,
    Function,
)
from liteseal.benchmarks.accelerators.measurements import (
    CoreDesign,
    TimingBenchmark,
    measure_code_size,
    measure_designs,
    measure_timings,
    measure_uncached_timings,
)
from liteseal.benchmarks.accelerators.parts import Hex, Section, Target, VectorFormat
from liteseal.benchmarks.accelerators.streams import build_command
from liteseal.cores.ascon.core import ROUNDS_PER_CYCLE, Ascon
from liteseal.cores.ascon.programs import AsconOperation, Variant
from liteseal.cores.port.registers import RegisterPort

_MAX_CUSTOMIZATION_BYTES = 256


def measure_core(target: Target) -> Section:
    block, rounds = (
        build_command(AsconOperation.ENCRYPT, bytes(16), variant=Variant.AEAD128),
        target.config.ascon_rounds,
    )
    published = {1: "Wang: 39,224 LUT6 for Ascon-128, 29,471 for 128a"}
    core_designs = [
        *(
            CoreDesign(
                f"ascon_rounds{round_count}",
                f"Rounds a cycle: {round_count}",
                partial(Ascon, round_count),
                block,
                published.get(round_count, ""),
            )
            for round_count in ROUNDS_PER_CYCLE
        ),
        CoreDesign(
            "ascon_wrapped",
            f"Rounds a cycle: {rounds}, with queues and registers",
            lambda: RegisterPort(Ascon(rounds)),
        ),
    ]
    note = "This core has all six functions. A block is 16 bytes of AEAD128. Wang unrolls every permutation."
    return measure_designs(
        target, "Ascon: the core alone", core_designs, {"ascon_core_block": f"ascon_rounds{rounds}"}, note
    )


def measure_from_c(target: Target) -> Section:
    benchmarks = [
        TimingBenchmark("ascon_aead128", "ascon_aead128_4k", "AEAD128"),
        TimingBenchmark("ascon_128", "ascon_128_4k", "Ascon-128 v1.2"),
        TimingBenchmark("ascon_128a", "ascon_128a_4k", "Ascon-128a v1.2"),
        TimingBenchmark("ascon_hash256", "ascon_hash256_4k", "Hash256"),
        TimingBenchmark(
            "ascon_aead128_short", "ascon_aead128_short", "AEAD128 on 32 bytes, with 16 of associated data"
        ),
    ]
    return measure_timings(
        target, "Ascon: from C, one call in the cache", benchmarks, "Messages are 4 KiB, except the last."
    )


def measure_all_lengths(target: Target) -> Section:
    benchmarks = [
        TimingBenchmark("ascon_128_kat", "ascon_128_1089_cases", "Ascon-128 v1.2", published="Wang: 2.58x"),
        TimingBenchmark(
            "ascon_128a_kat", "ascon_128a_1089_cases", "Ascon-128a v1.2", published="Wang: 2.21x"
        ),
    ]
    note = "Plaintext and associated data of 0 to 32 bytes each. Wang's speed-ups are over tuned Arm code."
    return measure_timings(
        target, "Ascon: Wang's benchmark, all 1,089 cases encrypted and decrypted", benchmarks, note
    )


def measure_uncached(target: Target) -> Section:
    return measure_uncached_timings(target, "Ascon", {"ascon_aead128": "AEAD128"})


def measure_size(target: Target) -> Section:
    return measure_code_size(
        "ascon", "Ascon: Wang's benchmark, code size", "Encrypt and decrypt", "Wang: -90% and -92%"
    )


class AsconCase(AeadCase):
    nonce: Block


class CustomizedCase(DigestCase):
    customization: Annotated[Hex, Field(max_length=_MAX_CUSTOMIZATION_BYTES)]


def check_cipher(variant: Variant, target: Target, cases: Sequence[AsconCase]) -> list[bool | None]:
    backend = calls.get_backend(target)
    return calls.check_cases(
        target, [case.build_expectations(Function.ASCON_AEAD, backend, variant.value) for case in cases]
    )


def check_hash(variant: Variant, target: Target, cases: Sequence[DigestCase]) -> list[bool | None]:
    def build_expectation(case: DigestCase) -> Expectation:
        inputs = (case.message, calls.get_backend(target), variant.value)
        call = Call(
            Function.ASCON_HASH, *inputs, aad=getattr(case, "customization", b""), count=len(case.digest)
        )
        return call, CallResponse(OK, case.digest)

    return calls.check_cases(target, [[build_expectation(case)] for case in cases])


PARTS = [measure_core, measure_from_c, measure_uncached, measure_all_lengths, measure_size]
VECTORS = {
    "ascon-aead128": VectorFormat(AsconCase, partial(check_cipher, Variant.AEAD128)),
    "ascon-128-v1.2": VectorFormat(AsconCase, partial(check_cipher, Variant.V12_128)),
    "ascon-128a-v1.2": VectorFormat(AsconCase, partial(check_cipher, Variant.V12_128A)),
    "ascon-hash256": VectorFormat(DigestCase, partial(check_hash, Variant.HASH256)),
    "ascon-xof128": VectorFormat(DigestCase, partial(check_hash, Variant.XOF128)),
    "ascon-cxof128": VectorFormat(CustomizedCase, partial(check_hash, Variant.CXOF128)),
}
