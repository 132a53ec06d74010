"""Measures the isolated SM2 core, for comparison with Tables VII and VIII of Hu et al. (2023).

Hu times steps that are only part of a command of this core, such as one point doubling. Those are measured
as the cycles between two labels of the microprogram.
"""

import dataclasses
import random

from liteseal.benchmarks.accelerators.parts import Section, Target
from liteseal.benchmarks.accelerators.sm2_model import SM2Model
from liteseal.cores.sm2.core import SM2Core
from liteseal.cores.sm2.curve import G, N
from liteseal.cores.sm2.datapath import Timing
from liteseal.cores.sm2.instructions import Op
from liteseal.cores.sm2.interface import Command, SM2Outcome
from liteseal.cores.sm2.karatsuba import Multiplier
from liteseal.cores.sm2.parameters import CONFIGURATIONS, SM2Parameters
from liteseal.cores.sm2.program import WINDOWS, build_microprogram
from liteseal.cores.sm2.reduction import Reduction
from liteseal.soc.area import Area, area
from liteseal.support.errors import LiteSealError
from liteseal.support.reports.tables import Column, Table

HU_CYCLES = 13_662  # for a point multiplication
# The key in results.json, the row's label, and Hu's cycles.
_OPERATIONS = [
    ("field_add", "Add or subtract mod p (MA/MS)", 1),
    ("field_mul", "Multiply mod p (MM)", 10),
    ("invert_p", "Invert mod p (MI)", 624),
    ("invert_n", "Invert mod n", None),
    ("point_add", "Add Jacobian points (PA)", 50),
    ("point_double", "Double a Jacobian point (PD)", 40),
    ("window", "Four doublings and an addition, overlapped", 4 * 40 + 50),
    ("mul", "Multiply any point, affine result (PM)", HU_CYCLES),
    ("generator_mul", "Multiply the generator, from the table", None),
]
# The key's suffix, the row's label, and Hu's LUT and flip-flop counts.
_MODULES = [
    ("_multiplier", "One multiplier", 20_170, 3_289),
    ("_reduction", "Reduction", 2_218, 817),
    ("", "Whole core", 76_241, None),
]
_HU_ONLY = [("Add and subtract", 1_205, 612), ("NAF", 2_352, 1_620), ("Inversion", 8_625, 1_570)]


def measure_core_cycles(parameters: SM2Parameters, seed: int) -> dict[str, int]:
    sm2, labels = SM2Model(parameters), build_microprogram(parameters).labels
    k = random.Random(seed).randrange(2, N - 1)
    product = sm2.run_command(Command.POINT_MULTIPLY, k=k, x1=G[0], y1=G[1])
    if sm2.run_command(Command.CHECK_POINT, x1=product.x, y1=product.y).outcome != SM2Outcome.OK:
        raise LiteSealError("the SM2 core's product is not on the curve")
    generator_product = sm2.run_command(Command.GENERATOR_MULTIPLY)
    if generator_product[:3] != product[:3]:
        raise LiteSealError("the SM2 core's two multiplications of the generator disagree")

    def count_cycles_to_affine(command: Command, label: str) -> int:
        sm2.start_command(command, x2=G[0], y2=G[1])
        sm2.run_to_step(labels[label])
        cycles = sm2.run_to_step(labels["affine"])
        sm2.wait_until_idle()
        return cycles

    timing = Timing(parameters)
    return {
        "field_add": timing.get_usable_cycle(Op.ADD_P),
        "field_mul": timing.get_usable_cycle(Op.MULTIPLY_P),
        "invert_p": sm2.run_command(Command.INVERT_P).cycles,
        "invert_n": sm2.run_command(Command.INVERT_N).cycles,
        "point_add": count_cycles_to_affine(Command.POINT_ADD, "chord"),
        "point_double": count_cycles_to_affine(Command.POINT_DOUBLE, "tangent"),
        "window": count_cycles_to_affine(Command.POINT_MULTIPLY, "window") // (WINDOWS - 1),
        "mul": product.cycles,
        "generator_mul": generator_product.cycles,
    }


def _measure_areas(parameters: SM2Parameters) -> dict[str, Area]:
    return {
        "_multiplier": area(Multiplier(Timing(parameters).plan)),
        "_reduction": area(Reduction(parameters.short_stages)),
        "": area(SM2Core(parameters)),
    }


def measure_processor(target: Target) -> Section:
    cycles = {
        f"sm2_{key}_{name}": count
        for name, parameters in CONFIGURATIONS.items()
        for key, count in measure_core_cycles(parameters, target.seed).items()
    }
    cycle_table = Table(
        "SM2 core alone, in cycles (Hu's Table VII)",
        [Column("Operation"), *(Column(name, "{:,}") for name in (*CONFIGURATIONS, "Hu"))],
        [
            [label, *(cycles[f"sm2_{key}_{name}"] for name in CONFIGURATIONS), hu]
            for key, label, hu in _OPERATIONS
        ],
        note="MA/MS and MM are latencies within a formula. Hu's MI and PM take a time that depends on the "
        "secret, and its NAF 120 cycles more; this core recodes on the fly. Zheng's PM takes 395,000.",
    )
    if not target.area:
        return Section(cycles=cycles, tables=[cycle_table])
    areas = {
        f"sm2_{name}{suffix}": cells
        for name, parameters in CONFIGURATIONS.items()
        for suffix, cells in _measure_areas(parameters).items()
    }
    return Section(cycles=cycles, area=areas, tables=[cycle_table, _build_area_table(areas)])


def _build_area_table(areas: dict[str, Area]) -> Table:
    rows: list[list[object]] = [
        [f"{label}, {name}", *dataclasses.astuple(areas[f"sm2_{name}{suffix}"]), *hu]
        for suffix, label, *hu in _MODULES
        for name in CONFIGURATIONS
    ]
    rows += [[label, None, None, None, None, *hu] for label, *hu in _HU_ONLY]
    headings = ("LUT4", "Flip-flops", "Block RAM", "DSP", "Hu's LUT6", "Hu's flip-flops")
    return Table(
        "SM2 core's area on an ECP5 (Hu's Table VIII)",
        [Column("Module"), *(Column(heading, "{:,}") for heading in headings)],
        rows,
        note="Hu's Virtex-7 design uses no DSP block, so its multipliers are in its LUTs. Our adder shares "
        "its logic with the reduction's last step, and our recoding and inversion are microcode.",
    )
