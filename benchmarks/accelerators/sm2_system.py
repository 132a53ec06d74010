"""Measures SM2 and the hybrid system from C, against Tables II to IV and VI of Zheng et al. (2020).

Zheng profiles the software and reports the savings from hardware. The hybrid system seals a message with
SM2, SM3 and SM4, in one of three modes: in software, with one core active at a time (SHT), or with the
cores' operations overlapped (SHHI).
"""

import random
from collections.abc import Mapping, Sequence

from liteseal.benchmarks.accelerators.parts import PROGRAMS, Section, Target
from liteseal.benchmarks.accelerators.sm2_calls import (
    CURRENT_KEY,
    DEFAULT_ID,
    LAST_OUTPUT,
    OPERATIONS,
    RANDOM_K,
    SM2Call,
    create_soc_runner,
    encode_number,
    encode_point,
    execute_calls,
)
from liteseal.cores.sm2.curve import G, N
from liteseal.support.errors import LiteSealError
from liteseal.support.reports.tables import Column, Table

SHORT_BYTES, LONG_BYTES = 128, 16384
# Zheng's times are microseconds on a C-Sky CK802 at this clock.
_ZHENG_MHZ = 36
_ZHENG_GAIN = 0.1235

Cycles = Mapping[str, int]


def _time_calls(
    target: Target, calls: Mapping[str, SM2Call], message: bytes, *, warm: bool
) -> dict[str, int]:
    """Return the cycles of each of `calls`, under a new key. With `warm`, time a second pass over them."""
    sequence = [("generate_key", "hardware"), *calls.values(), *(calls.values() if warm else ())]
    responses = dict(
        zip(calls, execute_calls(create_soc_runner(target), sequence)[-len(calls) :], strict=True)
    )
    for name, response in responses.items():
        if response.status or (calls[name][0] == "open" and response.output != message):
            raise LiteSealError(f"the SM2 study's call {name} failed with status {response.status}")
    return {name: response.cycles for name, response in responses.items()}


def _time_short_calls(target: Target, calls: Mapping[str, SM2Call]) -> dict[str, int]:
    """Time each of `calls` after a warm-up call, since instruction fetches from DRAM would dominate."""
    repeated_calls = {f"{prefix}{name}": call for name, call in calls.items() for prefix in ("first ", "")}
    return _time_calls(target, repeated_calls, b"", warm=False)


def _build_round_trip_calls(mode: str, message: bytes) -> dict[str, SM2Call]:
    return {
        f"seal_{mode}": ("seal", mode, b"alice", CURRENT_KEY, b"bob", message),
        f"open_{mode}": ("open", mode, b"bob", CURRENT_KEY, b"alice", LAST_OUTPUT),
    }


def _build_signature_calls(backend: str, message: bytes) -> dict[str, SM2Call]:
    return {
        "sign": ("sign", backend, DEFAULT_ID, message, RANDOM_K),
        "verify": ("verify", backend, CURRENT_KEY, DEFAULT_ID, message, LAST_OUTPUT),
    }


def _time_operations(target: Target, backend: str) -> dict[str, int]:
    rng = random.Random(target.seed)
    message, a, b = (
        rng.randbytes(SHORT_BYTES),
        encode_number(rng.randrange(1, N)),
        encode_number(rng.randrange(1, N)),
    )
    short_calls: dict[str, SM2Call] = {
        name: ("modular", backend, code, a, b) for name, code in OPERATIONS.items()
    }
    long_calls: dict[str, SM2Call] = {name: short_calls.pop(name) for name in ("invert_p", "invert_n")}
    short_calls["identity_hash"] = ("identity_hash", backend, CURRENT_KEY, DEFAULT_ID)
    short_calls["digest"] = ("sm3", backend, a + message)
    long_calls["multiply"] = ("multiply", backend, a, encode_point(G))
    long_calls["add"] = ("add", backend, CURRENT_KEY, encode_point(G))
    long_calls["decompress"] = ("decode_public_key", backend, bytes([2 + G[1] % 2]) + encode_number(G[0]))
    long_calls["generate_key"] = ("generate_key", backend)
    long_calls |= _build_signature_calls(backend, message)
    if backend == "software":
        long_calls |= _build_round_trip_calls("software", message)
        return _time_short_calls(target, short_calls) | _time_calls(target, long_calls, message, warm=False)
    long_calls["sign_digest"] = ("sign_digest", backend, a)
    long_calls["verify_digest"] = ("verify_digest", backend, CURRENT_KEY, a, LAST_OUTPUT)
    long_calls |= _build_round_trip_calls("sht", message) | _build_round_trip_calls("shhi", message)
    return _time_short_calls(target, short_calls) | _time_calls(target, long_calls, message, warm=True)


def measure_co_design(target: Target) -> Section:
    hardware = _time_operations(target, "hardware")
    stdout = target.run_program(PROGRAMS / "sm2_profile.c").decode()
    steps = {name: int(count) for name, count in map(str.split, stdout.splitlines())}
    software = _time_operations(target, "software")
    cycles = {"hybrid_software": software["seal_software"] + software["open_software"]}
    for name in ("sign", "verify", "generate_key", "multiply", "decompress"):
        cycles |= {f"sm2_{name}": hardware[name], f"sm2_{name}_software": software[name]}
    return Section(
        cycles=cycles,
        tables=[*_build_profile_tables(software, steps), _build_comparison_table(software, hardware, steps)],
    )


def _build_profile_table(title: str, rows: Sequence[tuple[str, int, float]], note: str = "") -> Table:
    """Each of `rows` is a label, the measured cycles and Zheng's time in microseconds."""
    total_cycles, total_zheng_time = sum(row[1] for row in rows), sum(row[2] for row in rows)
    columns = [Column("Step"), Column("Cycles", "{:,}"), Column("Share", "{:.2%}")]
    columns += [Column("Zheng's cycles", "{:,.0f}"), Column("Zheng's share", "{:.2%}")]
    cells = [
        [label, cycles, cycles / total_cycles, time * _ZHENG_MHZ, time / total_zheng_time]
        for label, cycles, time in rows
    ]
    return Table(title, columns, cells, note=note)


def _build_profile_tables(software: Cycles, steps: Cycles) -> list[Table]:
    add, multiply = software["add_n"], software["multiply"]
    s = software["invert_n"] + 2 * add + software["multiply_n"] + software["subtract_n"]
    signature = [
        ("Z_A", software["identity_hash"], 480),
        ("Key pair", multiply, 314_680),
        ("Sign: digest", software["digest"], 160),
        ("Sign: k G", multiply, 331_440),
        ("Sign: r", add, 5_430),
        ("Sign: s, with 1 / (1 + d)", s, 21_440),
        ("Verify: digest", software["digest"], 160),
        ("Verify: t", add, 4_120),
        ("Verify: s G + t P", 2 * multiply + software["add"], 598_950),
        ("Verify: R", add, 4_450),
    ]
    sm3 = [
        ("Grouping and padding", steps["sm3_software"] - steps["sm3_block"], 15.23),
        ("Expansion", steps["sm3_expansion"], 79.76),
        ("Compression", steps["sm3_block"] - steps["sm3_expansion"], 129.86),
    ]
    sm4 = [
        ("Grouping", steps["sm4_grouping"], 3.26),
        ("Key expansion", steps["sm4_key"], 267.71),
        ("Encryption", steps["sm4_encrypt"], 652.59),
        ("Decryption", steps["sm4_decrypt"], 654.89),
    ]
    note = f"Each step is the sum of its library calls. Zheng's times are converted at its {_ZHENG_MHZ} MHz."
    return [
        _build_profile_table("SM2 signature in software (Zheng's Table II)", signature, note),
        _build_profile_table("One SM3 block in software (Zheng's Table III)", sm3),
        _build_profile_table("One SM4 block in software (Zheng's Table IV)", sm4),
    ]


def _build_comparison_table(software: Cycles, hardware: Cycles, steps: Cycles) -> Table:
    def get_call_cycles(name: str) -> tuple[int, int, int]:
        return software[name], hardware[name], hardware[name]

    def get_step_cycles(name: str, units: int = 1) -> tuple[int | None, int, int]:
        in_software, in_hardware = steps.get(f"{name}_software"), steps[f"{name}_hardware"] // units
        return in_software and in_software // units, in_hardware, in_hardware

    def get_cycles_with_hashing(name: str) -> tuple[int, int, int]:
        in_sequence = hardware["identity_hash"] + hardware["digest"] + hardware[f"{name}_digest"]
        return software[name], in_sequence, hardware[name]

    def add_inversion_cycles(cycles: Sequence[int]) -> list[int]:
        return [
            sum(steps)
            for steps in zip(cycles, get_call_cycles("add_n"), get_call_cycles("invert_n"), strict=True)
        ]

    def rates_to_microseconds(*rates: float) -> list[float]:
        return [1e6 / rate for rate in rates]

    modes = ((software, "software"), (hardware, "sht"), (hardware, "shhi"))
    overall = [
        cycles["generate_key"] + cycles[f"seal_{mode}"] + cycles[f"open_{mode}"] for cycles, mode in modes
    ]
    sm4_block_times = rates_to_microseconds(*(megabits * 2**20 / 128 for megabits in (0.35, 12.36, 12.36)))
    rows: list[tuple[str, Sequence[int | None], Sequence[float | None]]] = [
        ("MA/MS", get_call_cycles("add_p"), (4450, 22, 22)),
        ("MM", get_call_cycles("multiply_p"), (5224, 30, 30)),
        ("MI", get_call_cycles("invert_p"), (6725, 41, 41)),
        ("PA, affine", get_call_cycles("add"), (8285, 75, 75)),
        ("PM", get_call_cycles("multiply"), (331_440, 10_964, 10_964)),
        ("SM3, one block", get_step_cycles("sm3"), (225, 133, 133)),
        ("TRNG, 32 bytes", get_step_cycles("trng"), (None, 69, 69)),
        ("SM4, a block of 8", get_step_cycles("sm4", 8), sm4_block_times),
        ("Key generation", get_call_cycles("generate_key"), rates_to_microseconds(3.18, 77.82, 77.83)),
        ("Sign", get_cycles_with_hashing("sign"), (None, None, None)),
        (
            "Sign, with 1 / (1 + d)",
            add_inversion_cycles(get_cycles_with_hashing("sign")),
            rates_to_microseconds(2.79, 69.59, 83.01),
        ),
        ("Verify", get_cycles_with_hashing("verify"), rates_to_microseconds(1.66, 36.76, 42.99)),
        ("Overall", overall, (1_280_146, 55_633, 48_765)),
    ]
    headings = [f"{source}{mode}" for source in ("", "Zheng's ") for mode in ("Software", "SHT", "SHHI")]
    return Table(
        f"Cycles from C, for a {SHORT_BYTES}-byte message (Zheng's Table VI)",
        [Column("Operation"), *(Column(heading, "{:,.0f}") for heading in headings)],
        [
            [label, *measured, *(time and time * _ZHENG_MHZ for time in published)]
            for label, measured, published in rows
        ],
        note="The program does its I/O between calls, so MA/MS and MM include refilling the CPU's caches. "
        "Inversions here are constant-time, which slows MI and PA. 1 / (1 + d) is part of key generation "
        "here and of signing in Zheng, so one row adds its two calls to the signature. Overall is key "
        "generation, sealing and opening: seven point multiplications here, and four in Zheng, who omits "
        "wrapping the SM4 key.",
    )


def measure_overlap(target: Target) -> Section:
    cycles, rows = {}, []
    for length, suffix in ((SHORT_BYTES, ""), (LONG_BYTES, "_16k")):
        message = random.Random(target.seed).randbytes(length)
        call_cycles = _time_calls(
            target,
            _build_round_trip_calls("sht", message) | _build_round_trip_calls("shhi", message),
            message,
            warm=True,
        )
        for mode in ("sht", "shhi"):
            call_cycles[f"both_{mode}"] = cycles[f"hybrid_{mode}{suffix}"] = (
                call_cycles[f"seal_{mode}"] + call_cycles[f"open_{mode}"]
            )
        for step in ("seal", "open", "both"):
            sht, shhi = call_cycles[f"{step}_sht"], call_cycles[f"{step}_shhi"]
            published = _ZHENG_GAIN if (length, step) == (SHORT_BYTES, "both") else None
            rows.append([f"{length:,} bytes, {step}", sht, shhi, 1 - shhi / sht, published])
    columns = [Column("Message"), Column("SHT", "{:,}"), Column("SHHI", "{:,}")]
    columns += [Column("Gain", "{:.2%}"), Column("Zheng's gain", "{:.2%}")]
    title = f"Gain from overlapping in the hybrid system, with the {target.config.sm2} core"
    return Section(cycles=cycles, tables=[Table(title, columns, rows)])
