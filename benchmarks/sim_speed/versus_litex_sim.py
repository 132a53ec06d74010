"""Compares LiteSeal's simulator with stock `litex_sim --with-sdram`, the default for LiteX users.

The two simulate different SoCs, which need different cycle counts for one program, so the metric is
simulated cycles per second of CPU time.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from liteseal.benchmarks.programs.workload import Workload
from liteseal.benchmarks.sim_speed.results import LitexSimComparison, compute_mean_ratio
from liteseal.benchmarks.sim_speed.validation import run_and_validate
from liteseal.firmware.toolchain.image import build_board_image
from liteseal.firmware.toolchain.program import Program
from liteseal.sim import verilator
from liteseal.sim.litex_sim import session as litex_sim_session
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import LiteSealError
from liteseal.support.reports.tables import Column, Table


def compare_speed(config: SoCConfig, workload: Workload, repeats: int = 1) -> LitexSimComparison:
    """Run `workload` alternately on both, `repeats` times, and take the best speeds. Outputs are checked.

    LiteSeal's time includes simulator start-up and loading the program through the engine. That of
    `litex_sim` includes neither: it starts with the program in its SDRAM model.
    """
    litex_sim_speeds, liteseal_speeds = [], []
    for _ in range(repeats):
        litex_sim_speeds.append(_measure_litex_sim_speed(workload))
        liteseal_speeds.append(_measure_liteseal_speed(config, workload))
    return LitexSimComparison(
        workload=workload.name,
        litex_sim=max(litex_sim_speeds),
        liteseal=max(liteseal_speeds),
        ratio=max(liteseal_speeds) / max(litex_sim_speeds),
    )


def _measure_liteseal_speed(config: SoCConfig, workload: Workload) -> float:
    result = run_and_validate(verilator.run, config, workload)
    return result.total_cycles / result.sim_seconds


def _measure_litex_sim_speed(workload: Workload) -> float:
    with workload.stage_run() as run, contextlib.chdir(run.cwd):
        files = [path.relative_to(run.cwd) for path in sorted(run.cwd.rglob("*")) if path.is_file()]
        image = build_board_image(Program.read(run.elf), run.args, files, workload.stdin)
    start_up, measured = litex_sim_session.run(None), litex_sim_session.run(image)
    output, _, status = measured.console.replace(b"\r", b"").rpartition(b"\n[exit ")
    # A board image writes its files to memory, so they cannot be checked.
    if mismatch := replace(workload.expected, files={}).find_mismatch(int(status.strip(b"]\n")), output, {}):
        raise LiteSealError(f"{workload.name} on litex_sim: {mismatch}")
    return measured.cycles / (measured.seconds - start_up.seconds)


def build_table(comparisons: Sequence[LitexSimComparison]) -> Table:
    return Table(
        "Simulated cycles a second of processor time",
        [
            Column("workload"),
            Column("litex_sim", "{:,.0f}"),
            Column("liteseal", "{:,.0f}"),
            Column("ratio", "{:.2f}"),
        ],
        [(row.workload, row.litex_sim, row.liteseal, row.ratio) for row in comparisons],
        footer=("mean", "", "", compute_mean_ratio(comparisons)),
    )
