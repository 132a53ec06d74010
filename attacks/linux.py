"""Linux as a scenario's victim.

The scenario's program runs as a process, and the whole system is subject to tampering. A scenario needs up to
three runs on each SoC. They share a boot checkpoint if no step can fire before the process's first mark.
"""

import contextlib
import dataclasses
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from liteseal.attacks.runs import VictimSetup
from liteseal.attacks.scenario import Scenario, Step
from liteseal.benchmarks.programs.snapshots import Snapshot
from liteseal.benchmarks.programs.workload import Workload
from liteseal.firmware.linux.initramfs import collect_guest_files
from liteseal.firmware.linux.payload import BootOptions, link_payload
from liteseal.sim.linux.checkpoint import Checkpoint, create_checkpoint
from liteseal.sim.runs import Result, Run
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError
from liteseal.support.toml import Document

_COMMAND = "linux"


def build_linux_victim(document: Document[Scenario], config: SoCConfig) -> Workload:
    """Builds a boot that runs the first file of `program` as root, beside the other files and `stdin`."""
    scenario = document.value
    for key in {"cwd", "dirs"} & scenario.model_fields_set:
        raise document.create_error(
            f"{key} is not supported with linux, which cannot access host directories: list files in program",
            key,
        )
    paths = [document.resolve_path(path, "program") for path in scenario.program]
    inputs = [document.resolve_path(scenario.stdin, "stdin")] if scenario.stdin else []
    try:
        files = collect_guest_files([*paths, *inputs], config.layout.data_bytes, scenario.cflags)
        command_line = shlex.join([f"./{next(iter(files))}", *scenario.args])
        redirection = "".join(f" < {shlex.quote(path.name)}" for path in inputs)
        elf = link_payload(config, BootOptions(command_line + redirection, files))
    except InputError as error:
        raise document.create_error(str(error), "program") from None
    return Workload(f"{paths[0].stem} under Linux", elf, _COMMAND, (), Snapshot.from_files({}))


@dataclass(frozen=True)
class _CheckpointSetup(VictimSetup):
    """A setup whose runs resume from the checkpoint `start`, and count cycles from there."""

    start: Checkpoint | None = None

    def simulate(self, run: Run) -> Result:
        assert self.start and run.observer
        return self.start.resume(run.observer, self.max_cycles)


@contextlib.contextmanager
def share_boot_checkpoint(
    setup: VictimSetup, steps: Sequence[Step], trace: Path | None
) -> Iterator[VictimSetup]:
    """Yields a setup that resumes from a boot checkpoint, or `setup` if its runs must start at power-on."""
    if trace or any(step.at.mark is None for step in steps):
        yield setup
        return
    with setup.victim.stage_run() as run:
        run = dataclasses.replace(run, seed=setup.seed, max_cycles=setup.max_cycles)
        with create_checkpoint(setup.config, run) as start:
            yield _CheckpointSetup(**vars(setup), start=start) if isinstance(start, Checkpoint) else setup
