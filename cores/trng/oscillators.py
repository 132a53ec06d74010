"""The noise source: ring oscillators built from FPGA LUTs.

A ring of an odd number of inverters oscillates without a clock, and electrical noise adds jitter to its
period. Its phase at a later clock edge is therefore hard to predict.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from amaranth import Const, Instance, Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

RINGS = 32
# Rings of equal length lock to one another more easily.
RING_LENGTHS = [(3, 5, 7)[ring % 3] for ring in range(RINGS)]


@dataclass(frozen=True)
class Lut:
    """An FPGA family's LUT cell, of two or more inputs. `attributes` stop vendor tools from optimising it."""

    cell: str
    inputs: tuple[str, ...]
    output: str
    attributes: Mapping[str, str | int] = field(default_factory=dict)
    net_attributes: Mapping[str, str | int] = field(default_factory=dict)

    def create_nor_gate(self, first: Any, second: Any, result: Signal) -> Instance:
        entries = 1 << len(self.inputs)
        table = Const(sum(1 << entry for entry in range(0, entries, 4)), entries)
        values = [first, second, *[Const(0)] * (len(self.inputs) - 2)]
        ports = {f"i_{name}": value for name, value in zip(self.inputs, values, strict=True)}
        attributes: dict[str, Any] = {f"a_{name}": value for name, value in self.attributes.items()}
        return Instance(
            self.cell, p_INIT=table, a_keep=1, **attributes, **{f"o_{self.output}": result}, **ports
        )


ECP5_LUT = Lut("LUT4", ("A", "B", "C", "D"), "Z")


class RingOscillators(wiring.Component):
    """Inverter rings that oscillate while reset is low. `noise` is each ring sampled at the last clock edge.

    The inverters are instantiated and marked `keep`, since synthesis would optimise plain logic away.
    nextpnr must be told to ignore loops.
    """

    noise: Out(RINGS)

    def __init__(self, lut: Lut = ECP5_LUT) -> None:
        self._lut = lut
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        attributes = dict(self._lut.net_attributes)
        for ring, length in enumerate(RING_LENGTHS):
            nodes = [Signal(name=f"node{ring}_{stage}", attrs=attributes) for stage in range(length)]
            for stage, node in enumerate(nodes):
                # Holding one stage during reset leaves exactly one edge circulating afterwards.
                hold = Const(0) if stage else ResetSignal()
                m.submodules[f"ring{ring}_{stage}"] = self._lut.create_nor_gate(nodes[stage - 1], hold, node)
            m.d.sync += self.noise[ring].eq(nodes[-1])
        return m
