"""Runs `litex_sim`, LiteX's own simulator, with an extended SoC. It has no option for that."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def run_litex_sim(arguments: list[str], csr_map: dict[str, int], extend: Callable[[Any], None]) -> None:
    """Run `litex_sim` with `arguments` in this process, and call `extend` with the constructed SoC."""
    # Stub LiteScope, which it imports for an unused option.
    vars(sys.modules.setdefault("litescope", ModuleType("litescope"))).setdefault("LiteScopeAnalyzer", None)
    from litex.tools import litex_sim

    class SoC(litex_sim.SimSoC):
        def __init__(self, **options: Any) -> None:
            self.csr_map = csr_map
            super().__init__(**options)
            extend(self)

    litex_sim.SimSoC = SoC
    sys.argv[1:] = arguments
    litex_sim.main()
