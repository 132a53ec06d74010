"""Output validation for both speed comparisons: a speed is reported only for a correct result."""

from collections.abc import Callable
from dataclasses import replace

from liteseal.benchmarks.programs.workload import Workload
from liteseal.sim.runs import Result, Run
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import LiteSealError


def run_and_validate(
    simulate: Callable[[SoCConfig, Run], Result], config: SoCConfig, workload: Workload
) -> Result:
    """Run `workload` with `simulate`. Raise `LiteSealError` if the result is not the expected one."""
    with workload.stage_run() as run:
        result = simulate(config, replace(run, seed=1))
        if mismatch := workload.find_mismatch(result, workload.collect_written_files(run)):
            raise LiteSealError(f"{workload.name}: {mismatch}")
    return result
