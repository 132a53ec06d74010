"""Adapts litex-boards platforms and targets to the shipping boards and to current LiteX."""

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock

from litex.build.generic_platform import Pins
from litex.soc.cores import dna, xadc


@contextlib.contextmanager
def patch_legacy_xilinx_names() -> Iterator[None]:
    """Temporarily restore two renamed LiteX cores, whose old names the Arty target on PyPI imports."""
    with contextlib.ExitStack() as patches:
        for module, old, new in ((xadc, "XADC", "S7SystemMonitor"), (dna, "DNA", "S7DNA")):
            if not hasattr(module, old):
                patches.enter_context(mock.patch.object(module, old, getattr(module, new), create=True))
        yield


def move_pin(platform: Any, name: str, pin: str) -> None:
    """Reassign the already requested signal `name` to `pin`."""
    matched = platform.constraint_manager.matched
    (index,) = (index for index, (resource, _) in enumerate(matched) if resource[0] == name)
    resource, signal = matched[index]
    matched[index] = (tuple(Pins(pin) if isinstance(part, Pins) else part for part in resource), signal)
