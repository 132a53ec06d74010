"""Adds the configured accelerators, and the DMA engine if one of them supports it.

The register map is generated from `WRAPPERS`, so an accelerator listed there also appears in the C header and
in the manual.
"""

from collections.abc import Callable
from typing import Any

from litex.gen import LiteXModule

from liteseal.soc.config import SoCConfig
from liteseal.soc.dma import DMA_PAGE, DMAWrapper
from liteseal.soc.sm2 import SM2Wrapper
from liteseal.soc.symmetric import AsconWrapper, CommandWrapper, SM3Wrapper, SM4Wrapper

# Maps a CSR page name to a constructor that takes the platform and the configuration.
WRAPPERS: dict[str, Callable[[Any, SoCConfig], LiteXModule]] = {
    "sm2": SM2Wrapper,
    "sm3": SM3Wrapper,
    "sm4": SM4Wrapper,
    "ascon": AsconWrapper,
    DMA_PAGE: DMAWrapper,
}


def add_accelerators(soc: Any, config: SoCConfig) -> None:
    cores = {name: WRAPPERS[name](soc.platform, config) for name in config.accelerators}
    for name, core in cores.items():
        soc.add_module(name, core)
    if symmetric_cores := {name: core for name, core in cores.items() if isinstance(core, CommandWrapper)}:
        dma = DMAWrapper(soc.platform, config)
        dma.connect_cores(symmetric_cores, soc.violation)
        soc.add_module(DMA_PAGE, dma)
        soc.bus.add_master(DMA_PAGE, dma.bus)
