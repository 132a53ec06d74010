"""LiteSeal from Python: configure a SoC, run a program, study the overhead, attack the DRAM.

Bad input raises `InputError`, a missing tool `MissingToolError`, and any other failure `LiteSealError`.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from liteseal.attacks import lab
from liteseal.attacks.lab import Finding
from liteseal.attacks.runs import DEFAULT_MAX_CYCLES
from liteseal.attacks.scenario import Outcome, find_scenario, list_scenarios
from liteseal.benchmarks import workloads as bundled
from liteseal.benchmarks.overhead.study import Findings, Study
from liteseal.benchmarks.programs.suites import build_program_workload
from liteseal.benchmarks.programs.workload import Workload
from liteseal.benchmarks.sweeps import sweep
from liteseal.firmware.toolchain.compiler import load_program
from liteseal.sim import verilator
from liteseal.sim.jobs.runner import Runner
from liteseal.sim.renode import session as renode_session
from liteseal.sim.runs import Ending, Result, Run
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError, LiteSealError, MissingToolError

__all__ = [
    "Ending",
    "Finding",
    "Findings",
    "InputError",
    "LiteSealError",
    "MissingToolError",
    "Outcome",
    "Result",
    "SoCConfig",
    "Workload",
    "attack",
    "run",
    "study",
    "sweep",
    "workload",
]

# One path, or several.
Paths = str | Path | Sequence[str | Path]

_DEFAULT_CONFIG = SoCConfig()


def _to_path_list(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]


def _to_string_tuple(values: Sequence[str], name: str) -> tuple[str, ...]:
    if isinstance(values, str):
        raise InputError(f"{name} must be a list of strings, not one string: write [{values!r}]")
    return tuple(values)


def run(
    program: Paths,
    args: Sequence[str] = (),
    *,
    config: SoCConfig = _DEFAULT_CONFIG,
    stdin: bytes = b"",
    cflags: Sequence[str] = (),
    cwd: str | Path = ".",
    dirs: Paths = (),
    environment: Mapping[str, str] | None = None,
    seed: int | None = None,
    max_cycles: int | None = None,
    simulator: Literal["verilator", "renode"] = "verilator",
) -> Result:
    """Runs an ELF or C sources, as `liteseal run` does. A crash or a violation is a result, not an error."""
    if simulator not in ("verilator", "renode"):
        raise InputError(f"invalid simulator {simulator!r}: choose from verilator, renode")
    request = Run(
        load_program(
            _to_path_list(program), _to_string_tuple(cflags, "cflags"), processor=config.processor
        ).path,
        args=_to_string_tuple(args, "args"),
        stdin=stdin,
        cwd=Path(cwd),
        dirs=tuple(_to_path_list(dirs)),
        environment=environment or {},
        seed=seed,
        max_cycles=max_cycles,
    )
    return renode_session.run(config, request) if simulator == "renode" else verilator.run(config, request)


def workload(
    program: Paths,
    args: Sequence[str] = (),
    *,
    name: str | None = None,
    stdin: bytes = b"",
    cflags: Sequence[str] = (),
    cwd: str | Path = ".",
    dirs: Paths = (),
) -> Workload:
    """Builds a workload for `study` from `program`. Each run gets its own copy of the files that it uses.

    Results list it under `name`, by default that of its first file.
    """
    arguments, flags = _to_string_tuple(args, "args"), _to_string_tuple(cflags, "cflags")
    built_workload = build_program_workload(
        _to_path_list(program), arguments, cflags=flags, stdin=stdin, cwd=Path(cwd), dirs=_to_path_list(dirs)
    )
    return dataclasses.replace(built_workload, name=name or built_workload.name)


def study(
    workloads: Sequence[str | Workload] = bundled.NAMES,
    *,
    size: str = "small",
    configs: Sequence[SoCConfig] = (_DEFAULT_CONFIG,),
    stock: bool = False,
    seed: int = 1,
    jobs: int | None = None,
    sample: bool = False,
) -> Findings:
    """Measures each workload on each configuration, with and without protection, as `liteseal bench` does.

    A string selects a bundled workload at `size`. Failed workloads are listed in the result's `failures`.
    With `sample`, long runs are estimated, as with --sample.
    """
    entries = [workloads] if isinstance(workloads, str | Workload) else workloads
    selected_workloads = [
        bundled.build_workload(entry, size) if isinstance(entry, str) else entry for entry in entries
    ]
    findings = Study(tuple(configs), stock=stock, seed=seed, sample=sample).run(
        selected_workloads, Runner(jobs)
    )
    return dataclasses.replace(
        findings, size=size if any(isinstance(entry, str) for entry in entries) else None
    )


def attack(
    scenarios: Paths = (), *, config: SoCConfig = _DEFAULT_CONFIG, seed: int = 1, jobs: int | None = None
) -> list[Finding]:
    """Runs `scenarios` (files or catalogue names, by default the whole catalogue) on both SoCs."""
    paths = [find_scenario(str(path)) for path in _to_path_list(scenarios)] or list(list_scenarios().values())
    # A scenario's `soc` may override the options that `config` leaves at their defaults.
    cases = lab.prepare_cases(paths, lab.get_changed_options(config), config)
    findings, errors = lab.run_cases(cases, Runner(jobs), seed, DEFAULT_MAX_CYCLES, [None] * len(cases))
    if errors:
        raise errors[0]
    return findings
