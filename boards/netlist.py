"""Reads the synthesis result from Yosys's JSON netlist.

It reports the area and the ring oscillators. An optimiser may remove an inverter loop as unused logic, and
without the oscillators no key can be generated.
"""

import json
from collections import Counter
from pathlib import Path

from liteseal.soc.area import Area
from liteseal.soc.fpga.ecp5 import ECP5
from liteseal.soc.fpga.family import Cell, Family


class Netlist:
    def __init__(self, path: Path, top: str, family: Family = ECP5) -> None:
        self._family = family
        self._path, self._content = path, json.loads(path.read_bytes())
        self._design = self._content["modules"][top]

    @property
    def _cells(self) -> list[Cell]:
        return list(self._design["cells"].values())

    def prepare_for_router(self) -> None:
        """Rewrite the netlist file if the family's router requires it."""
        if self._family.prepare_netlist:
            self._family.prepare_netlist(self._design)
            self._path.write_text(json.dumps(self._content))

    def compute_area(self) -> Area:
        return Area.from_cells(Counter(cell["type"] for cell in self._cells), self._family)

    def find_ring_lengths(self) -> list[int]:
        """Return the lengths of the intact ring oscillators, in ascending order."""
        return self._family.noise.find_rings(self._cells)
