"""Runs the parts of the accelerator study, and collects the results.

Each part is a separate job, whose result is cached until the code or the tools change. An interrupted study
therefore resumes where it stopped, and a failing part does not affect the others.
"""

from collections.abc import Mapping, Sequence
from itertools import chain

from liteseal.benchmarks.accelerators.parts import Section, Target, import_core_module
from liteseal.benchmarks.accelerators.results import (
    AcceleratorStudyResults,
    VectorCounts,
    VectorResults,
)
from liteseal.benchmarks.accelerators.vectors import VectorSummary
from liteseal.sim.jobs.cluster import compute_source_digest
from liteseal.sim.jobs.runner import Job, Runner
from liteseal.soc.area import YOSYS
from liteseal.soc.fpga.ecp5 import ROUTER
from liteseal.support import tools
from liteseal.support.cache import compute_digest
from liteseal.support.errors import LiteSealError


def _get_tool_versions(target: Target) -> dict[str, str]:
    extra_tools = [YOSYS, ROUTER.tool] if target.route else [YOSYS] if target.area else []
    return tools.get_versions() | tools.get_versions(*extra_tools)


def run_study(cores: Sequence[str], target: Target, runner: Runner) -> dict[str, list[Section]]:
    """Run all parts of `cores`, and return the sections by core. A failed part gives an error section."""
    key = compute_digest(compute_source_digest("benchmarks"), target, _get_tool_versions(target))
    parts = [(core, part) for core in cores for part in import_core_module(core).PARTS]
    jobs = [
        Job(
            f"{core} {part.__name__.removeprefix('measure_')}",
            part,
            (target,),
            compute_digest(key, core, part.__name__),
        )
        for core, part in parts
    ]
    sections: dict[str, list[Section]] = {core: [] for core in cores}
    for (core, _), finished in zip(parts, runner.run(jobs, "measuring"), strict=True):
        error_section = finished.error and Section(errors={finished.job.name: finished.error})
        sections[core].append(error_section or finished.get_value())
    return sections


def collect_errors(sections: Mapping[str, Sequence[Section]]) -> dict[str, LiteSealError]:
    all_sections = chain.from_iterable(sections.values())
    return {part: error for section in all_sections for part, error in section.errors.items()}


def build_results(target: Target, sections: Mapping[str, Sequence[Section]]) -> AcceleratorStudyResults:
    all_sections = list(chain.from_iterable(sections.values()))
    return AcceleratorStudyResults(
        config=target.config,
        tools=_get_tool_versions(target),
        seed=target.seed,
        simulator=target.simulator,
        cycles={name: value for section in all_sections for name, value in section.cycles.items()},
        code_bytes={name: size for section in all_sections for name, size in section.code_bytes.items()},
        area={name: cells for section in all_sections for name, cells in section.area.items()},
        fmax_mhz={name: mhz for section in all_sections for name, mhz in section.fmax_mhz.items()},
        errors={part: str(error) for part, error in collect_errors(sections).items()},
    )


def build_vector_results(target: Target, summaries: Mapping[str, VectorSummary]) -> VectorResults:
    return VectorResults(
        config=target.config,
        seed=target.seed,
        simulator=target.simulator,
        cycles={},
        backend="software" if target.software else "hardware",
        vectors={
            name: VectorCounts(passed=summary.passed, failed=summary.failed, skipped=summary.skipped)
            for name, summary in summaries.items()
        },
        failures={name: list(summary.failures) for name, summary in summaries.items() if summary.failures},
        errors={name: str(summary.error) for name, summary in summaries.items() if summary.error},
    )
