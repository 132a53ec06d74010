"""Instantiates an Amaranth core in a LiteX (Migen) design.

The two HDLs cannot share signals, so the core is converted to a Verilog module, which Migen instantiates with
one signal per port.
"""

from types import SimpleNamespace
from typing import Any

from amaranth import Value
from amaranth.lib import wiring
from migen import ClockSignal, Instance, Module, ResetSignal, Signal

from liteseal.cores.verilog import generate_verilog_file


class AmaranthCore(Module):
    """An Amaranth component in the `sys` domain of a LiteX design.

    `ports` mirrors the component's signature with Migen signals, as in `ports.bus.adr`. A port with a
    data layout is one flat signal. A platform with a true `gated_clocks` gets the simulation form of
    `liteseal.cores.gating.Gated`.
    """

    def __init__(self, platform: Any, core: wiring.Component, name: str) -> None:
        self.ports = SimpleNamespace()
        connections = {"i_clk": ClockSignal(), "i_rst": ResetSignal()}
        for path, member, value in core.signature.flatten(core):
            names = [str(part) for part in path]
            signal = Signal(len(Value.cast(value)), name="_".join([name, *names]))
            parent = self.ports
            for part in names[:-1]:
                parent = vars(parent).setdefault(part, SimpleNamespace())
            setattr(parent, names[-1], signal)
            connections[("i_" if member.flow == wiring.In else "o_") + "__".join(names)] = signal
        self.specials += Instance(name, **connections)
        # Defer elaboration to finalisation, because a wrapper may be constructed only for its register map.
        self._platform, self._core, self._name = platform, core, name

    def do_finalize(self) -> None:
        gated_clocks = getattr(self._platform, "gated_clocks", False)
        self._platform.add_source(
            str(generate_verilog_file(self._core, self._name, gated_clocks=gated_clocks))
        )
