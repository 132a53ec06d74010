"""Rejects a configuration that cannot fit its device, before synthesis spends minutes on it.

The estimate sums the measured sizes of the components, rounded down so that borderline designs are still
attempted. The error names each option that would make the design fit on its own.
"""

import contextlib
from collections.abc import Iterator

from liteseal.boards.catalog import DEVICE_DEFAULTS, Device, Target
from liteseal.soc.config import ACCELERATORS, OPTIONS, SoCConfig
from liteseal.support.errors import InputError
from liteseal.support.sizes import KIB

# Measured sizes, rounded down: a design that passes this check may still be too large after synthesis.
_SOC_LUTS = 8_000
_ENGINE_LUTS = 5_000
_LANE_LUTS = 1_500
_MULTIPLIER_LUTS = {8: 600, 16: 1_200, 32: 2_000, 64: 3_500, 128: 5_500}
_ACCELERATOR_LUTS = {"sm2": 9_500, "sm3": 1_600, "sm4": 2_700, "ascon": 2_400}
_SOC_BRAMS = 20
_BRAM_BYTES = 2 * KIB
# The sizes above are underestimates, so a design above this LUT utilisation cannot be routed.
_MAX_LUT_UTILISATION = 0.85


def check_fit(target: Target) -> None:
    """Raise `InputError`, with suggested options, if `target` cannot fit its device."""
    config, device = target.config, target.device
    overuse = _describe_overuse(config, device)
    if not overuse:
        return
    suggestions = list(_suggest_options(config, device))
    if not suggestions:
        default = SoCConfig(**DEVICE_DEFAULTS[device.name])
        fields = ("timestamps", "lanes", "multipliers", "digit_bits", "accelerators")
        suggestions = [
            " ".join(
                f"--{OPTIONS[field].name} {OPTIONS[field].format_value(getattr(default, field))}"
                for field in fields
            )
        ]
    choices = ", or ".join(suggestions)
    raise InputError(
        f"the design does not fit the {device.name} of {target.board.name}: {overuse}. Choose {choices}"
    )


def _describe_overuse(config: SoCConfig, device: Device) -> str:
    luts = _SOC_LUTS + sum(_ACCELERATOR_LUTS[name] for name in config.accelerators)
    if config.protection:
        luts += _ENGINE_LUTS + config.lanes * _LANE_LUTS
        luts += _MULTIPLIER_LUTS[config.memory.hash_bits]
    luts = round(luts / device.family.lut4s_per_lut)
    brams = _SOC_BRAMS + sum(config.memory.onchip_bytes.values()) // _BRAM_BYTES
    if brams > device.bram:
        return f"it needs more than {brams:,} block RAMs, and there are {device.bram}"
    if luts > _MAX_LUT_UTILISATION * device.lut:
        unit = device.family.units["lut"].name
        return f"it needs more than {luts:,} of the {device.lut:,} {unit}, and routing needs room too"
    return ""


def _suggest_options(config: SoCConfig, device: Device) -> Iterator[str]:
    """Yield each option that can make `config` fit `device` on its own, with the values that do."""
    candidates = {field: option.choices for field, option in OPTIONS.items() if field != "protection"}
    candidates["accelerators"] = ((), *((name,) for name in ACCELERATORS))
    del candidates["dram_bytes"], candidates["scheme"]
    for field, values in candidates.items():
        fitting_values = []
        for value in values:
            with contextlib.suppress(InputError):
                if not _describe_overuse(config.replace(**{field: value}), device):
                    fitting_values.append(OPTIONS[field].format_value(value))
        if fitting_values:
            yield f"--{OPTIONS[field].name} {'|'.join(fitting_values)}"
