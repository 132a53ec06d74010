"""`LiteSealSoC` is a LiteX SoC whose main memory is protected.

Every LiteX design adds its DRAM by calling `add_sdram`. `LiteSealSoC` overrides that method to insert the
cache and the engine instead of LiteX's L2 cache, so an existing design needs only a new base class. Most of
the remaining code checks that nothing bypasses the engine.
"""

from typing import Any, Self

from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from migen import Signal

from liteseal.soc import cpu, main_bus
from liteseal.soc.accelerators import add_accelerators
from liteseal.soc.adapter import flash, hooks, reset_path, toolchains
from liteseal.soc.address_map import CSR_PAGES, INTERRUPTS
from liteseal.soc.boot import RecordMemory, add_flash_boot
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.soc.debug_ports import check_debug_ports
from liteseal.soc.dram import configure_for_dram
from liteseal.soc.dram_ports import DramPorts
from liteseal.soc.ecc_registers import CorrectionRegisters, ScrubberRegisters
from liteseal.soc.features import Features
from liteseal.soc.memory import SealedMemory
from liteseal.soc.refresh import round_refresh_interval_down
from liteseal.soc.registers import get_page_registers
from liteseal.soc.sram import SelfClearingSram
from liteseal.soc.trng import TRNG
from liteseal.support.errors import InputError


class LiteSealSoC(SoCCore):
    """Use it in place of `SoCCore`, or put it in front of a target that derives from `SoCCore`:

        class SoC(LiteSealSoC, radiona_ulx3s.BaseSoC):
            pass

        soc = SoC(config=SoCConfig(accelerators=()), device="LFE5U-85F")

    It never fails open: a SoC in which a master could bypass the engine, or whose CPU would ignore bus
    errors, raises `InputError`.

    `seal_config` is the configuration, updated by `add_sdram` with the DRAM size, the port width and the
    clock frequency. `violation` is high from the first mismatch until reset.
    """

    seal_config = SoCConfig(accelerators=())
    # Unlike LiteX, write no bitstream that misses timing.
    strict_timing = True
    # A debug bridge reads protected memory as plaintext, so a design must opt in.
    allow_debug_bridges = False

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        # A target that comes first among the base classes calls `SoCCore.__init__`, which skips ours.
        soc = super().__new__(cls)
        if isinstance(kwargs.get("config"), SoCConfig):
            soc.seal_config = kwargs["config"]
        return soc

    def __init__(self, *args: Any, config: SoCConfig | None = None, **kwargs: Any) -> None:
        if config is not None:
            self.seal_config = config
        super().__init__(*args, **kwargs)

    def add_cpu(
        self,
        name: str = "vexriscv",
        variant: str = "standard",
        reset_address: int | None = None,
        cfu: Any = None,
    ) -> None:
        self.seal_config = self.seal_config.replace(
            cpu=cpu.resolve_variant(name, variant, self.seal_config.cpu)
        )
        main_bus.prepare_bus(self)
        if (self.csr.data_width, self.bus.address_width) != (32, 32):
            raise InputError("protected memory needs LiteX's default 32-bit CSRs and 32-bit addresses")
        super().add_cpu(cpu.CPU_TYPE, self.seal_config.cpu, reset_address, cfu)
        flash.reserve_null_region(self.bus, SoCRegion)
        self.violation = Signal()
        _reserve_locations(self.csr, CSR_PAGES, self.csr_map)
        _reserve_locations(self.irq, INTERRUPTS, self.interrupt_map)

    def add_ram(self, name: str, origin: int, size: int, contents: Any = None, mode: str = "rwx") -> None:
        """Like LiteX's `add_ram`. A writable RAM without `contents` is cleared after each reset."""
        if contents or "w" not in mode or name == "rom":
            super().add_ram(name, origin, size, contents or [], mode)
            return
        ram = SelfClearingSram(size, name, self.cpu.reset, bursting=self.bus.bursting)
        self.bus.add_slave(name, ram.bus, SoCRegion(origin=origin, size=size, mode=mode))
        self.add_module(name, ram)

    def add_sdram(
        self,
        name: str = "sdram",
        phy: Any = None,
        module: Any = None,
        origin: int | None = None,
        size: int | None = None,
        **kwargs: Any,
    ) -> None:
        """Like LiteX's `add_sdram`, with the sealed memory path instead of the L2 cache."""
        if "main_ram" in self.bus.regions:
            raise InputError(f"{name} would not be protected: this SoC has its main RAM already")
        geometry, settings = module.geom_settings, phy.settings
        config = configure_for_dram(self.seal_config, phy, module, size, kwargs.get("controller_settings"))
        config = self.seal_config = config.replace(clock_hz=round(self.sys_clk_freq))
        round_refresh_interval_down(module)
        if config.stock:
            kwargs["l2_cache_size"] = config.cache_bytes
            super().add_sdram(name, phy, module, size=config.layout.data_bytes, **kwargs)
        else:
            super().add_sdram(name, phy, module, **kwargs | {"with_soc_interconnect": False})
            self._add_sealed_memory(getattr(self, name).crossbar)
        add_accelerators(self, config)
        self.features = Features(config, self.cpu.dbus, trng=isinstance(getattr(self, "trng", None), TRNG))
        self.features.set_dram_geometry(settings, geometry)
        self.comb += [
            self.cpu.stack_limit.eq(self.features.stack_limit.storage),
            self.cpu.stack_limit_written.eq(self.features.stack_limit.re),
        ]
        if config.flash:
            self.add_boot_flash()

    def add_timer(self, name: str = "timer0", *args: Any, **kwargs: Any) -> None:
        """Like LiteX's `add_timer`, with the uptime registers that Zephyr's driver reads."""
        super().add_timer(name, *args, **kwargs)
        if name == "timer0":
            self.timer0.add_uptime()

    def add_boot_flash(self) -> None:
        add_flash_boot(self, flash.request_pads(self), RecordMemory())

    def check_reset_path(self) -> None:
        reset_path.check_reset_path(self)

    def create_sealed_memory(self, port: Any, **options: Any) -> Any:
        return SealedMemory(self.platform, parameters=self.seal_config.memory, port=port, **options)

    def add_entropy_source(self) -> Any:
        """Add the TRNG, and return the stream of 32-bit words from which the key is generated."""
        self.trng = TRNG(self.platform, assessment=self.seal_config.assessment)
        return self.trng.key_source

    def _add_sealed_memory(self, crossbar: Any) -> None:
        config = self.seal_config
        self.dram_ports = DramPorts(config, crossbar)
        self.seal = self.create_sealed_memory(self.dram_ports.create_direct_port())
        if config.memory.correction:
            self.correction = CorrectionRegisters(self.seal.core.ports)
        if config.memory.scrub:
            self.patrol = ScrubberRegisters(self.seal.core.ports)
        # PROMISE: KEY_STAYS_INSIDE - the key's entropy goes directly to the engine, not over a bus
        # PROMISE: NO_NONCE_TWICE - timestamps restart at reset, so every reset needs a fresh key
        self.comb += self.add_entropy_source().connect(self.seal.entropy)
        main_bus.add_memory(self)
        self.comb += self.violation.eq(self.seal.violation)

    def finalize(self) -> None:
        if not self.finalized:
            self._check_no_bypass()
            self._assign_interrupts()
            super().finalize()
            check_debug_ports(self)
            if self.seal_config.flash:
                self.check_reset_path()
        # Check again: the target and its modules may have requested a port during their own finalisation.
        self._check_no_bypass()

    def build(self, *args: Any, **kwargs: Any) -> Any:
        options = toolchains.prepare_build(self.platform, self.sys_clk_freq, kwargs, self.strict_timing)
        return super().build(*args, **options)

    def _assign_interrupts(self) -> None:
        """Free the interrupt numbers of absent cores, and reallocate any that the design has overridden."""
        for name in INTERRUPTS:
            if hasattr(getattr(self, name, None), "ev"):
                self.irq.add(name, use_loc_if_exists=True)
            else:
                hooks.release_location(self.irq, name)

    def do_finalize(self) -> None:
        super().do_finalize()
        # LiteX's csr.h is not for assembly, so cpu/crt0.S gets its addresses and masks through soc.h.
        self.add_constant("LITESEAL_MAIN_RAM_BASE", MAIN_RAM_BASE)
        self.add_constant("LITESEAL_PROTECTION", int(self.seal_config.protection))
        for name, value in self.seal_config.processor.constants.items():
            self.add_constant(name, value)
        for page in ("seal", "trng", "uart"):
            if page in self.csr.regions:
                for register in get_page_registers(getattr(self, page), self.csr.regions[page].origin):
                    name = f"LITESEAL_{page}_{register.name}"
                    self.add_constant(name, register.address)
                    for field in register.fields:
                        mask = ((1 << field.size) - 1) << field.offset
                        self.add_constant(f"{name}_{field.name}", mask, check_duplicate=False)

    def _check_no_bypass(self) -> None:
        if self.seal_config.stock:
            return
        if not hasattr(self, "dram_ports"):
            raise InputError("nothing is protected: this SoC never called self.add_sdram()")
        # PROMISE: PRECISE - the CPU is still the patched one
        if not cpu.is_precise_cpu(self.cpu):
            raise InputError("the CPU was replaced by one that is not known to trap on a bus error")
        main_bus.check_memory_map(self)
        # PROMISE: SECRET - no master reaches DRAM except through the engine or the plain window
        if self.cpu.memory_buses:
            raise InputError(
                "the CPU's own memory bus would bypass the engine: it would read ciphertext and write "
                "plaintext. Make it a master of the main bus, with soc.bus.add_master(), or omit it"
            )
        if self.bus.finalized and self.dram_ports.unrouted_ports:
            raise InputError(
                "a LiteDRAM port that is requested after the bus was finalised would bypass the engine: "
                "request it when its core is constructed"
            )


def _reserve_locations(handler: Any, fixed_locations: dict[str, int], user_locations: dict[str, int]) -> None:
    """Reserve `fixed_locations` in `handler`, except those that conflict with `user_locations`."""
    for name, location in fixed_locations.items():
        if name not in user_locations and location not in user_locations.values():
            handler.add(name, location)
