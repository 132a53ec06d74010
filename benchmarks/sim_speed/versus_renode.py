"""Compares Renode with Verilator, to measure the speed-up of functional over cycle-exact simulation.

Renode does not count cycles, so the metric is the CPU time of a whole run.
"""

from collections.abc import Callable, Sequence

from liteseal.benchmarks.programs.workload import Workload
from liteseal.benchmarks.sim_speed.results import RenodeComparison, compute_mean_ratio
from liteseal.benchmarks.sim_speed.validation import run_and_validate
from liteseal.sim import verilator
from liteseal.sim.renode import session as renode_session
from liteseal.sim.runs import Result, Run
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import LiteSealError
from liteseal.support.reports.tables import Column, Table


def compare_speed(config: SoCConfig, workload: Workload, repeats: int = 1) -> RenodeComparison:
    """Take each simulator's best of `repeats` runs, including start-up. Outputs are checked."""

    def run_best_of_repeats(simulate: Callable[[SoCConfig, Run], Result]) -> Result:
        return min(
            (run_and_validate(simulate, config, workload) for _ in range(repeats)),
            key=lambda result: result.sim_seconds,
        )

    renode_result, verilator_result = (
        run_best_of_repeats(renode_session.run),
        run_best_of_repeats(verilator.run),
    )
    if renode_result.stdout != verilator_result.stdout:
        raise LiteSealError(f"{workload.name}: the two simulators print different output")
    return RenodeComparison(
        workload=workload.name,
        verilator_instructions=verilator_result.instructions,
        renode_instructions=renode_result.instructions,
        verilator_seconds=verilator_result.sim_seconds,
        renode_seconds=renode_result.sim_seconds,
        ratio=verilator_result.sim_seconds / renode_result.sim_seconds,
    )


def build_table(comparisons: Sequence[RenodeComparison]) -> Table:
    return Table(
        "Renode beside Verilator",
        [
            Column("workload"),
            Column("instructions", "{:,}"),
            Column("on Renode", "{:,}"),
            Column("Verilator s", "{:.1f}"),
            Column("Renode s", "{:.1f}"),
            Column("ratio", "{:.1f}"),
        ],
        [list(dict(row).values()) for row in comparisons],
        footer=("mean", "", "", "", "", compute_mean_ratio(comparisons)),
    )
