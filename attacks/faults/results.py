"""The schema of the `results.json` that `liteseal faults` writes."""

from typing import Literal

from liteseal.attacks.scenario import Outcome
from liteseal.soc.result_file import ResultFile
from liteseal.support.reports.records import Record


class FaultTrialResult(Record):
    """One run, from `main` until the engine locked (`detected`) or the program ended (`harmless`)."""

    outcome: Outcome
    cycles: int
    flips: int
    corrections: int


class SoCFaultResult(Record):
    name: str
    clean_cycles: int
    lives: list[FaultTrialResult]

    def count_outcomes(self, outcome: Outcome) -> int:
        return sum(trial.outcome is outcome for trial in self.lives)

    @property
    def mean_cycles_to_lock(self) -> float | None:
        """Total cycles of all trials divided by the lock count, so trials without a lock also contribute."""
        lock_count = self.count_outcomes(Outcome.DETECTED)
        return sum(trial.cycles for trial in self.lives) / lock_count if lock_count else None


class FaultResults(ResultFile):
    kind: Literal["faults"] = "faults"
    seed: int
    victim: str
    # Flips per million cycles, uniformly distributed over `exposed_bytes` of DRAM.
    rate: float
    exposed_bytes: int
    socs: list[SoCFaultResult]
