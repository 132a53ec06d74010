"""Routes the LiteDRAM ports of other cores through the cache and the engine.

A DMA engine or a frame buffer requests a port from LiteDRAM's crossbar, where it would read ciphertext. When
the design is complete, every such port is detached from the crossbar and connected to a router instead. This
is transparent to the core, and LiteDRAM's width and clock converters stay in place.

    main bus ──────────┬──> arbiter ──> cache ── engine ──┐
    port ── router ────┤                                  ├── crossbar ── DRAM
                       └──> plain window ─────────────────┘

A byte has the same offset on every port. Its bus address is MAIN_RAM_BASE plus that offset.
"""

from typing import Any

from litex.gen import LiteXModule
from litex.soc.interconnect import wishbone
from litex.soc.interconnect.csr import CSRStatus
from migen import Cat, Signal

from liteseal.soc.adapter import hooks
from liteseal.soc.config import SoCConfig
from liteseal.soc.dram_ports.router import PortRouter
from liteseal.soc.dram_ports.window import BusWindow, WindowPort


class DramPorts(LiteXModule):
    """Manages all ports of `crossbar`. Only those from `create_direct_port` access DRAM directly.

    The `stopped` register exists only if another core has requested a port.
    """

    def __init__(self, config: SoCConfig, crossbar: Any) -> None:
        self._config = config
        # LiteX would register a module that is stored in an attribute as a submodule.
        self._get_port = crossbar.get_port
        self._ports = hooks.get_crossbar_ports(crossbar)
        self._direct_ports: list[Any] = []

    def create_direct_port(self) -> Any:
        self._direct_ports.append(self._get_port())
        return self._direct_ports[-1]

    @property
    def unrouted_ports(self) -> list[Any]:
        """The ports of other cores that are still attached to the crossbar."""
        return [port for port in self._ports if port not in self._direct_ports]

    def connect_memory(self, memory: Any) -> tuple[wishbone.Interface, Signal]:
        """Connect the ports to `memory`, a `SealedMemory`.

        Returns the Wishbone slave through which the main bus accesses DRAM, and its instruction-fetch input.
        """
        # PROMISE: FAIL_STOP - the lock disables every port and the plain window
        enabled = memory.ready & ~memory.violation
        bus, fetch = memory.bus, memory.fetch
        if ports := self.unrouted_ports:
            # PROMISE: SECRET - other cores' ports are detached, so their data passes through the engine
            self._ports[:] = self._direct_ports
            routers = [
                PortRouter(port, self._config, enabled, memory.bus, self._create_window_port(enabled))
                for port in ports
            ]
            self.submodules += routers
            self.stopped = CSRStatus(
                len(ports),
                name="stopped",
                description="One bit per port, in the order of allocation: the port has stopped.",
            )
            self.comb += self.stopped.status.eq(Cat(router.stopped | memory.violation for router in routers))

            bus, fetch = wishbone.Interface(bursting=True), Signal()
            self.arbiter = wishbone.Arbiter([bus, *(router.bus for router in routers)], memory.bus)
            self.comb += memory.fetch.eq(fetch & (self.arbiter.rr.grant == 0))
        if window_port := self._create_window_port(enabled):
            self.window = BusWindow(window_port, self._config, enabled, bus)
            self.comb += fetch.eq(self.window.fetch)
            bus, fetch = self.window.bus, self.window.fetch
        return bus, fetch

    def _create_window_port(self, enabled: Any) -> WindowPort | None:
        if not self._config.plain_window:
            return None
        port = WindowPort(self.create_direct_port(), self._config.plain_window, enabled)
        self.submodules += port
        return port
