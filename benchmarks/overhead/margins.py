"""Computes the 95% confidence intervals of a sampled run's metrics, from the paired windows of its SoCs."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter

import numpy as np

from liteseal.benchmarks.overhead.attribution import (
    STALL_CAUSES,
    attribute_to_functions,
    attribute_to_symbols,
)
from liteseal.benchmarks.overhead.results import OverheadProfile, RunMetrics, SymbolOverhead, get_interval
from liteseal.sim.runs import Profile, Result
from liteseal.sim.sampling.estimates import Sample, Terms, compute_margin


def add_intervals(metrics: RunMetrics, samples: Mapping[str, Sample]) -> RunMetrics:
    """Return `metrics` with the keys of a sampled study. `samples` are by role, and empty for exact runs."""
    margins = _compute_margins(samples, metrics.instructions) if samples else {}
    update = {
        "sampled": bool(samples),
        "overhead_interval_percent": get_interval(
            metrics.overhead_percent, margins.get("overhead_percent", 0)
        ),
        "sampled_windows": len(set(samples["off"].plan.windows)) if samples else None,
        "margins": margins or None,
    }
    return metrics.model_copy(update=update)


def add_profile_margins(profile: OverheadProfile, samples: Mapping[str, Sample]) -> OverheadProfile:
    on, off = samples["on"], samples["off"]
    functions = _add_symbol_margins(profile.functions, attribute_to_functions, on, off)
    data = _add_symbol_margins(profile.data, attribute_to_symbols, on, off)
    return profile.model_copy(update={"functions": functions, "data": data})


def _compute_margins(samples: Mapping[str, Sample], instructions: int) -> dict[str, float]:
    """Return the half-width of the interval of each estimated key of `RunMetrics`."""
    cycles = {role: sample.compute_terms(attrgetter("cycles")) for role, sample in samples.items()}
    main_role = "on" if "on" in samples else "off"

    def get_terms(name: str, role: str = main_role) -> Terms:
        return samples[role].compute_terms(attrgetter(name))

    def get_counter_terms(name: str, role: str = main_role) -> Terms:
        return samples[role].compute_terms(lambda result: result.counters[name])

    accesses = get_counter_terms("fetches") + get_counter_terms("loads") + get_counter_terms("stores")
    margins = {f"cycles_{role}": compute_margin(terms) for role, terms in cycles.items()}
    margins |= {f"cpi_{role}": margins[f"cycles_{role}"] / instructions for role in ("off", main_role)}
    margins |= {name: compute_margin(get_terms(name)) for name in ("fills", "writebacks")}
    margins["instruction_hit_percent"] = 100 * compute_margin(get_terms("instruction_misses")) / instructions
    # Each is a scale, a numerator and a denominator.
    ratios = {
        "data_hit_percent": (100, get_terms("data_misses"), get_terms("loads")),
        "cache_hit_percent": (100, get_terms("fills"), accesses),
        "fills_per_1000_cycles": (1000, get_terms("fills", "off"), cycles["off"]),
        "writebacks_per_1000_cycles": (1000, get_terms("writebacks", "off"), cycles["off"]),
    }
    for key, role, baseline_role in (
        ("overhead_percent", "on", "off"),
        ("overhead_no_tag_cache_percent", "no_tag_cache", "off"),
        ("overhead_best_percent", main_role, "best"),
        ("saving_against_stock_percent", main_role, "stock"),
    ):
        if role in cycles and baseline_role in cycles:
            ratios[key] = (100, cycles[role], cycles[baseline_role])
    for key, (scale, numerator, denominator) in ratios.items():
        if denominator.any():
            margins[key] = scale * compute_margin(numerator, denominator)
    if "on" in samples:
        stalls = {
            cause: get_counter_terms(f"stall_{cause}") - get_counter_terms(f"stall_{cause}", "off")
            for cause in STALL_CAUSES
        }
        stalls["cpu"] = cycles["on"] - cycles["off"] - sum(stalls.values())
        margins |= {f"extra_cycles.{cause}": compute_margin(terms) for cause, terms in stalls.items()}
    return margins


def _add_symbol_margins(
    entries: Sequence[SymbolOverhead],
    attribute: Callable[[Profile, Profile], list[SymbolOverhead]],
    on: Sample,
    off: Sample,
) -> list[SymbolOverhead]:
    """Return `entries`, which `attribute` gave for the estimated profiles, with their margins."""

    def get_profile(result: Result) -> Profile:
        assert result.profile
        return result.profile

    terms: dict[str, Terms] = defaultdict(lambda: np.zeros(len(on.plan.windows)))
    for index, (window, weight) in enumerate(zip(on.plan.windows, on.plan.weights, strict=True)):
        for entry in attribute(get_profile(on.windows[window]), get_profile(off.windows[window])):
            terms[entry.name][index] = weight * entry.extra_cycles
    return [
        entry.model_copy(update={"extra_cycles_margin": compute_margin(terms[entry.name])})
        for entry in entries
    ]
