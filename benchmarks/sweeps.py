"""Parameter sweeps: the Cartesian product of option values. Each option that can be swept is an axis."""

import itertools
import math
from collections.abc import Iterable, Mapping

from liteseal.soc.config import OPTIONS, Option, SoCConfig, get_option_field
from liteseal.support.errors import InputError
from liteseal.support.text import split_comma_list

MAX_CONFIGS = 4096
_MODULE = "sdram_module"


def _parse_module_name(text: str) -> str:
    # Imported here, since LiteDRAM takes a second to load.
    from liteseal.sim.verilator.dram import get_module_class

    return get_module_class(text).__name__


# Keyed by `SoCConfig` field. A board fixes its DRAM chip, so that is an option only in simulation.
AXES = OPTIONS | {
    _MODULE: Option("sdram-module", "LiteDRAM's name of an SDR or DDR3 chip", _parse_module_name)
}


def get_axis_for_option(name: str) -> str:
    return _MODULE if name.strip().lower().replace("-", "_") == _MODULE else get_option_field(name)


def sweep(options: Mapping[str, str], base: SoCConfig | None = None) -> tuple[SoCConfig, ...]:
    """Every combination of the options' comma-separated values, such as `{"cache": "2K,4K"}`."""
    values = {}
    for name, text in options.items():
        axis = get_axis_for_option(name)
        values[axis] = dict.fromkeys(map(AXES[axis].parse_value, split_comma_list(text)))
    # A protected SoC is always compared with its unprotected baseline.
    if True in values.get("protection", ()):
        values["protection"] = {True: None}
    if (count := math.prod(map(len, values.values()))) > MAX_CONFIGS:
        raise InputError(f"the sweep has {count} configurations, and the limit is {MAX_CONFIGS}")
    combinations = (
        dict(zip(values, combination, strict=True)) for combination in itertools.product(*values.values())
    )
    configs = tuple((base or SoCConfig()).replace(**changes) for changes in combinations)
    if _MODULE not in values:
        return configs
    from liteseal.sim.verilator.dram import configure_dram_module

    return tuple(configure_dram_module(config, config.sdram_module) for config in configs)


def find_differing_axes(first: SoCConfig, second: SoCConfig) -> list[str]:
    return [axis for axis in AXES if getattr(first, axis) != getattr(second, axis)]


def find_nearest_config(configs: Iterable[SoCConfig], target: SoCConfig) -> SoCConfig:
    return min(configs, key=lambda config: len(find_differing_axes(config, target)))


def format_label(config: SoCConfig, axes: Iterable[str]) -> str:
    """Return the values of `config` on `axes`, like `cache 4K, lanes 2`."""
    return ", ".join(f"{AXES[axis].name} {AXES[axis].format_value(getattr(config, axis))}" for axis in axes)
