"""Runs a victim in the simulator with the injector plug-in.

The injector is C++ code in the simulator's process, and communicates through a temporary directory. It reads
a plan, and writes an event log and a bus recording.
"""

import dataclasses
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from liteseal.attacks.events import BusTransfer, ObservedRun, read_bus_transfers
from liteseal.attacks.plan import Plan, Trial
from liteseal.benchmarks.programs.workload import Workload
from liteseal.sim import verilator
from liteseal.sim.jobs.runner import Job, JobResult, Runner
from liteseal.sim.runs import Ending, Observer, Result, Run
from liteseal.sim.verilator.session import read_result
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError, LiteSealError

# A clean run that exceeds this is assumed to be in an infinite loop.
DEFAULT_MAX_CYCLES = 100_000_000
_INJECTOR_DIRECTORY = Path(__file__).with_name("injector")


def build_injector() -> Path:
    return verilator.build_observer(sorted(_INJECTOR_DIRECTORY.glob("*.cpp")))


def run_locally[T](runner: Runner, jobs: Sequence[Job[T]], title: str) -> list[JobResult[T]]:
    """Runs `jobs` without the cluster, whose workers cannot read the user's files or write traces."""
    if jobs:
        build_injector()
    return dataclasses.replace(runner, scheduler=None).run(jobs, title)


class CleanRun(NamedTuple):
    # Includes every file that the victim opened.
    setup: VictimSetup
    observed: ObservedRun
    transfers: list[BusTransfer]


@dataclass(frozen=True)
class VictimSetup:
    """A victim on a SoC. Runs of one setup are cycle-identical until the first tampering."""

    config: SoCConfig
    victim: Workload
    seed: int
    max_cycles: int = DEFAULT_MAX_CYCLES

    def run(self, plan: Plan, **options: Any) -> ObservedRun:
        """Runs the victim under `plan`. `options` are additional fields of `sim.runs.Run`."""
        return self.run_recorded(plan, **options)[0]

    def run_recorded(self, plan: Plan, **options: Any) -> tuple[ObservedRun, list[BusTransfer]]:
        """Returns the run under `plan`, and its bus transfers if `plan.record_bus` is set."""
        return self._run_and_record(plan, options)[1:]

    def run_clean(self, plan: Plan, **options: Any) -> CleanRun:
        """Runs without tampering, and records the victim's files. Raises unless the program exits."""
        clean_run = CleanRun(*self._run_and_record(plan, options))
        self._check_clean(clean_run.observed.result)
        return clean_run

    def _run_and_record(
        self, plan: Plan, options: dict[str, Any]
    ) -> tuple[VictimSetup, ObservedRun, list[BusTransfer]]:
        with self._run_plan(plan, options) as (observed, directory, run):
            transfers = list(read_bus_transfers(directory, observed.origin)) if plan.record_bus else []
            return dataclasses.replace(self, victim=self.victim.with_recorded_files(run)), observed, transfers

    def run_snapshots(self, trials: Sequence[Trial]) -> tuple[ObservedRun, list[ObservedRun]]:
        """Returns one clean run, and a run of each of `trials` from a snapshot at its first tampering."""
        with self._run_plan(Plan(snapshots=True, trials=tuple(trials)), {}) as (clean, directory, _):
            self._check_clean(clean.result)
            trial_directories = [directory / str(index) for index in range(len(trials))]
            if not all((trial_directory / "events").exists() for trial_directory in trial_directories):
                raise LiteSealError(f"{self.victim.name}: a snapshot of the simulator left no result")
            return clean, [
                ObservedRun.read(trial_directory, read_result(trial_directory))
                for trial_directory in trial_directories
            ]

    @contextmanager
    def _run_plan(self, plan: Plan, options: dict[str, Any]) -> Iterator[tuple[ObservedRun, Path, Run]]:
        with (
            tempfile.TemporaryDirectory(prefix="liteseal-") as temporary_directory,
            self.victim.stage_run() as run,
        ):
            directory = Path(temporary_directory)
            (directory / "plan").write_text(plan.serialize(self.config.layout))
            observer = Observer(build_injector(), temporary_directory)
            run = dataclasses.replace(
                run, seed=self.seed, max_cycles=self.max_cycles, observer=observer, **options
            )
            yield ObservedRun.read(directory, self.simulate(run)), directory, run

    def simulate(self, run: Run) -> Result:
        return verilator.run(self.config, run)

    def _check_clean(self, result: Result) -> None:
        soc = "protected" if self.config.protection else "unprotected"
        description = f"with no tampering, {self.victim.name} on the {soc} SoC"
        if result.violation:
            raise LiteSealError(
                f"false alarm: {description} had a violation at {result.violation.address:#x}"
            )
        if result.ending is Ending.LIMIT:
            raise InputError(
                f"{description} has not ended after {self.max_cycles:,} cycles (see --max-cycles)"
            )
        if result.trap:
            raise InputError(f"{description} crashes (mcause {result.trap.cause}, mepc {result.trap.pc:#x})")
