"""Constrains the PLLs of litex-boards targets to the requested frequency.

LiteX uses the first PLL setting within 1%, but configures the firmware, the UART and the DRAM refresh timer
for the requested frequency. Targets have no option to narrow that margin or to read the result.
"""

import contextlib
import logging
from collections.abc import Iterator
from types import ModuleType
from typing import Any
from unittest import mock

from litex.soc.cores.clock import ECP5PLL, S7PLL
from litex.soc.cores.clock.gowin_gw2a import GW2APLL

# Margin for an exact match: `clock_hz` is an integer, and a PLL's frequency is a fraction.
EXACT_MARGIN = 1e-7


@contextlib.contextmanager
def override_pll_margin(margin: float) -> Iterator[list[tuple[float, int, Any]]]:
    """Apply `margin` to `sys` and its multiples. Yield a list of their (frequency, output index, PLL)."""
    outputs = []

    def wrap_create_clkout(create_clkout: Any) -> Any:
        def create_with_margin(pll: Any, domain: Any, hz: float, *args: Any, **options: Any) -> Any:
            if domain.name.startswith("sys"):
                outputs.append((hz, pll.nclkouts, pll))
                options["margin"] = margin
            return create_clkout(pll, domain, hz, *args, **options)

        return create_with_margin

    with contextlib.ExitStack() as patches:
        for pll_class in (ECP5PLL, S7PLL, GW2APLL):
            patches.enter_context(
                mock.patch.object(pll_class, "create_clkout", wrap_create_clkout(pll_class.create_clkout))
            )
        yield outputs


def compute_actual_frequency(target: ModuleType, platform: Any, hz: float, margin: float) -> float | None:
    """Return the frequency that the CRG of `target` generates for `hz`, or None if none is in `margin`."""
    generator = getattr(target, "_CRGSDRAM", target._CRG)
    with override_pll_margin(margin) as outputs, mock.patch.object(logging.Logger, "handle"):
        generator(platform, hz)
        # The fastest output has the coarsest steps, and the others can be derived from it.
        requested_hz, output_index, pll = max(outputs, key=lambda entry: entry[0])
        try:
            setting = pll.compute_config()
        except ValueError:
            return None
    if isinstance(pll, GW2APLL):
        actual_hz = pll.clkin_freq * setting["fdiv"] / setting["idiv"]
    else:
        actual_hz = setting[f"{'clko' if isinstance(pll, ECP5PLL) else 'clkout'}{output_index}_freq"]
    return float(actual_hz * hz / requested_hz)
