"""Exports a campaign injection as a scenario file that reproduces it.

The victim is saved with the scenario, so the injection can be read, edited, traced and used as a test.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from liteseal.attacks.campaign import CampaignInjection
from liteseal.attacks.lab import get_changed_options
from liteseal.attacks.scenario import Outcome, Scenario
from liteseal.benchmarks.programs.workload import Workload
from liteseal.soc.config import SoCConfig
from liteseal.support.outputs.directory import OutputDirectory
from liteseal.support.outputs.file import read_header
from liteseal.support.outputs.policy import DEFAULT_POLICY, OverwritePolicy
from liteseal.support.outputs.staging import list_files_below
from liteseal.support.text import escape_unprintable


def check_export_directory(numbers: Iterable[int], output_directory: Path, policy: OverwritePolicy) -> None:
    """Raises `InputError` if the injections with `numbers` must not be written to `output_directory`."""
    names = list(map(_get_scenario_file_name, numbers))
    OutputDirectory(output_directory, "injection", names, policy, _find_legacy_files).check()


def export_injection(
    injection: CampaignInjection,
    expected: tuple[Outcome, Outcome],
    config: SoCConfig,
    seed: int,
    output_directory: Path,
    policy: OverwritePolicy = DEFAULT_POLICY,
) -> Path:
    """Writes `injection` and its victim to `output_directory`, and returns the path of the scenario file.

    `expected` holds the outcomes on the protected and the unprotected SoC.
    """
    victim = injection.victim
    victim_directory = Path(
        "victims", f"{re.sub(r'[^A-Za-z0-9_-]', '_', victim.name)[:40]}-{victim.cache_key[:8]}"
    )
    program, stdin = victim_directory / "program" / victim.command, victim_directory / "stdin"
    file_name = _get_scenario_file_name(injection.number)
    # The kind includes the victim, so that no export deletes the victim of another.
    kind = f"injection {injection.number} into {victim_directory.name}"
    with OutputDirectory(output_directory, kind, (), policy, _find_legacy_files).stage() as staging:
        staging.write(program, victim.elf)
        if victim.stdin:
            staging.write(stdin, victim.stdin)
        cwd, dirs = _export_directories(victim, staging.path, victim_directory)
        scenario = Scenario(
            format=1,
            name=f"injection {injection.number} into {escape_unprintable(victim.name)}",
            program=(str(program),),
            args=victim.args,
            stdin=str(stdin) if victim.stdin else None,
            cwd=str(cwd),
            dirs=tuple(map(str, dirs)),
            soc=get_changed_options(config),
            expect=expected[0],
            expect_unprotected=expected[1],
            seed=seed,
            step=tuple(injection.steps),
        )
        staging.write(file_name, scenario.format_toml())
    return output_directory / file_name


def _get_scenario_file_name(number: int) -> str:
    return f"injection-{number}.toml"


def _find_legacy_files(directory: Path) -> list[str]:
    """Returns the exports of a release without manifests, which rewrote a victim with each scenario."""
    programs = [
        path for path in directory.glob("victims/*/program/*") if read_header(path).startswith(b"\x7fELF")
    ]
    if not programs:
        return []
    paths = [max(programs, key=lambda path: path.stat().st_mtime)]
    paths += [path.parents[1] / name for path in programs for name in list_files_below(path.parents[1])]
    paths += [
        path
        for path in directory.glob("injection-*.toml")
        if re.match(rb'format = 1\nname = "injection \d+ into ', read_header(path))
    ]
    return [str(path.relative_to(directory)) for path in paths]


def _export_directories(
    victim: Workload, output_directory: Path, victim_directory: Path
) -> tuple[Path, list[Path]]:
    """Returns the scenario's `cwd` and `dirs`. Files on disk are referenced; generated ones are copied."""
    files = victim.files
    if files.mirrors_disk:
        return files.cwd, [*files.dirs, *(path.parent for path in files.files)]
    return files.copy_to(output_directory / victim_directory)[0].relative_to(output_directory), []
