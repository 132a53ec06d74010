"""Takes a snapshot of the counters at each mark, so that one boot can measure many intervals."""

import dataclasses
import tempfile
from pathlib import Path

from liteseal.sim import verilator
from liteseal.sim.runs import Observer, Result, Run
from liteseal.sim.verilator.session import read_result
from liteseal.soc.config import SoCConfig


def run_with_snapshots(config: SoCConfig, request: Run) -> tuple[Result, list[Result]]:
    """Return the result of the whole run, and for each mark the result up to that mark."""
    library = verilator.build_observer([Path(__file__).with_suffix(".cpp")])
    with tempfile.TemporaryDirectory(prefix="liteseal-") as directory_name:
        result = verilator.run(
            config, dataclasses.replace(request, observer=Observer(library, directory_name))
        )
        snapshot_directories = sorted(
            Path(directory_name).iterdir(), key=lambda directory: int(directory.name)
        )
        return result, [read_result(directory) for directory in snapshot_directories]
