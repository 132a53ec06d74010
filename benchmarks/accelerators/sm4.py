"""SM4 benchmarks and known-answer tests for `liteseal cores`.

The isolated core is compared with Zhao et al. (2019), and calls from C with Zheng et al. (2020).
"""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from liteseal.benchmarks.accelerators import calls
from liteseal.benchmarks.accelerators.calls import (
    OK,
    AeadCase,
    Backend,
    Block,
    Call,
    CallResponse,
    Expectation,
    Function,
    SM4Mode,
)
from liteseal.benchmarks.accelerators.measurements import (
    MESSAGE_BYTES,
    CoreDesign,
    TimingBenchmark,
    measure_code_size,
    measure_designs,
    measure_timings,
    measure_uncached_timings,
)
from liteseal.benchmarks.accelerators.parts import Case, Hex, Section, Target, VectorFormat
from liteseal.benchmarks.accelerators.streams import build_command
from liteseal.cores.dma.engine import DMA
from liteseal.cores.port.registers import RegisterPort
from liteseal.cores.sm4.cipher import SM4Cipher
from liteseal.cores.sm4.core import SM4
from liteseal.cores.sm4.ghash import WordGhash
from liteseal.cores.sm4.operations import SM4Operation

_BLOCKS = MESSAGE_BYTES // 16
_CASCADES = {
    1: ("Single cascade", "Zhao: 32 cycles, 1,183 LUT6, 1,323 flip-flops"),
    2: ("Dual cascade", "Zhao: 16 cycles, 1,365 LUT6, 1,351 flip-flops"),
    4: ("Four rounds a cycle", ""),
}
_MAX_QUICK_ITERATIONS = 10_000


def measure_core(target: Target) -> Section:
    block, rounds = build_command(SM4Operation.ECB_ENCRYPT, bytes(16)), target.config.sm4_rounds
    core_designs = [
        *(
            CoreDesign(f"sm4_cascade{round_count}", label, partial(SM4Cipher, round_count), block, published)
            for round_count, (label, published) in _CASCADES.items()
        ),
        CoreDesign(
            "sm4_wrapped",
            f"{_CASCADES[rounds][0]} with modes, queues and registers",
            lambda: RegisterPort(SM4(rounds)),
        ),
        CoreDesign("sm4_ghash", "Of that, GHASH", WordGhash, build_command(SM4Operation.HASH, bytes(16))),
        CoreDesign("crypto_dma", "The DMA engine, which SM3 and Ascon share", DMA),
    ]
    note = (
        "These include the key expansion, which Zhao leaves to a host. Zhao's device is a Kintex UltraScale."
    )
    return measure_designs(
        target, "SM4: the core alone", core_designs, {"sm4_core_block": f"sm4_cascade{rounds}"}, note
    )


def measure_from_c(target: Target) -> Section:
    benchmarks = [
        TimingBenchmark(
            "sm4_ecb", "sm4_ecb_block", "ECB encryption, a block", _BLOCKS, "Zheng: 355 cycles, 35x"
        ),
        TimingBenchmark("sm4_ecb_decrypt", "sm4_ecb_decrypt_block", "ECB decryption, a block", _BLOCKS),
        TimingBenchmark("sm4_cbc", "sm4_cbc_block", "CBC encryption, a block", _BLOCKS),
        TimingBenchmark("sm4_cbc_decrypt", "sm4_cbc_decrypt_block", "CBC decryption, a block", _BLOCKS),
        TimingBenchmark("sm4_ctr", "sm4_ctr_block", "CTR, a block", _BLOCKS),
        TimingBenchmark("sm4_gcm", "sm4_gcm_block", "GCM, a block", _BLOCKS),
        TimingBenchmark("sm4_gcm_short", "sm4_gcm_short", "GCM on 32 bytes, with 16 of associated data"),
        TimingBenchmark("sm4_new_key", "sm4_new_key", "New key and one block, expanded by the core"),
        TimingBenchmark(
            "sm4_new_round_keys", "sm4_new_round_keys", "New key and one block, expanded in software"
        ),
    ]
    return measure_timings(
        target, "SM4: from C", benchmarks, "A block is a 256th of one whole call on 4 KiB in the cache."
    )


def measure_uncached(target: Target) -> Section:
    return measure_uncached_timings(target, "SM4", {"sm4_ctr": "CTR", "sm4_gcm": "GCM"})


def measure_size(target: Target) -> Section:
    return measure_code_size("sm4", "SM4: code size", "ECB, CBC and CTR")


class EcbCase(Case):
    key: Block
    padding: Literal["none", "pkcs7"] = "none"
    plaintext: Hex
    ciphertext: Hex


class CbcCase(EcbCase):
    iv: Block


class CtrCase(CbcCase):
    padding: Literal["none"] = "none"


class IteratedCase(Case):
    key: Block
    iterations: Annotated[int, Field(strict=True, ge=0, le=100_000_000)]
    plaintext: Block
    ciphertext: Block


def _get_backends(target: Target) -> list[Backend]:
    return [Backend.SOFTWARE] if target.software else [Backend.HARDWARE, Backend.ROUND_KEYS]


def check_mode(name: str, target: Target, cases: Sequence[EcbCase]) -> list[bool | None]:
    def build_expectations(case: EcbCase) -> list[Expectation]:
        mode = SM4Mode[f"{name}_PKCS7" if case.padding == "pkcs7" else name]
        directions = ((False, case.plaintext, case.ciphertext), (True, case.ciphertext, case.plaintext))
        return [
            (
                Call(Function.SM4, text, backend, mode, decrypt, case.key, getattr(case, "iv", b"")),
                CallResponse(OK, result),
            )
            for backend in _get_backends(target)
            for decrypt, text, result in directions
        ]

    return calls.check_cases(target, [build_expectations(case) for case in cases])


def check_gcm(target: Target, cases: Sequence[AeadCase]) -> list[bool | None]:
    return calls.check_cases(
        target, [case.build_expectations(Function.SM4_GCM, calls.get_backend(target)) for case in cases]
    )


def check_iterated(target: Target, cases: Sequence[IteratedCase]) -> list[bool | None]:
    def build_expectations(case: IteratedCase) -> list[Expectation]:
        call = Call(
            Function.SM4_ITERATE,
            case.plaintext,
            calls.get_backend(target),
            key=case.key,
            count=case.iterations,
        )
        return (
            [(call, CallResponse(OK, case.ciphertext))]
            if target.long or case.iterations <= _MAX_QUICK_ITERATIONS
            else []
        )

    return calls.check_cases(target, [build_expectations(case) for case in cases])


PARTS = [measure_core, measure_from_c, measure_uncached, measure_size]
VECTORS = {
    "sm4-ecb": VectorFormat(EcbCase, partial(check_mode, "ECB")),
    "sm4-cbc": VectorFormat(CbcCase, partial(check_mode, "CBC")),
    "sm4-ctr": VectorFormat(CtrCase, partial(check_mode, "CTR")),
    "sm4-gcm": VectorFormat(AeadCase, check_gcm),
    "sm4-iterated": VectorFormat(IteratedCase, check_iterated, skip_reason="--long runs the rest"),
}
