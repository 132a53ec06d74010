"""Inspects a finalised design (a Migen fragment), and writes its Verilog for a simulator."""

import inspect
from collections.abc import Iterable
from typing import Any

from litex.build.sim.common import sim_special_overrides
from litex.gen.fhdl import verilog
from migen import Memory
from migen.fhdl.tools import list_targets
from migen.genlib.roundrobin import RoundRobin

# Signal name of the anti-starvation counters in LiteDRAM's multiplexer.
_STARVATION_COUNTER = "time"


def get_sync_statements(modules: Iterable[Any]) -> list[Any]:
    """Return the `sys`-domain synchronous statements of the finalised `modules` and their submodules."""
    return [statement for module in modules for statement in module._fragment.sync.get("sys", ())]


def get_memory_ports(modules: Iterable[Any]) -> list[Any]:
    specials = (special for module in modules for special in module._fragment.specials)
    return [port for special in specials if isinstance(special, Memory) for port in special.ports]


def get_timer_enable(timer: Any) -> Any:
    return timer._en.storage


def is_uptime_counter(timer: Any, statement: Any) -> bool:
    return timer.uptime_cycles in list_targets(statement)


def get_dram_software_control(sdram: Any) -> Any:
    return ~sdram.dfii._control.fields.sel


def get_dram_command_statements(sdram: Any) -> list[Any]:
    """Return LiteDRAM's synchronous statements, except the timers that also run while it is idle."""
    controller = sdram.controller
    refresher = controller.refresher
    calibration = [refresher.zqcs_timer] if controller.settings.timing.tZQCS else []
    # The converter of a port that is routed through the cache is active while DRAM is idle.
    converters = [module for _, module in sdram.crossbar._submodules if not isinstance(module, RoundRobin)]
    free_running = get_sync_statements([refresher.timer, refresher.postponer, *calibration, *converters])
    free_running_ids = {id(statement) for statement in free_running}
    return [
        statement
        for statement in get_sync_statements([controller, sdram.crossbar])
        if id(statement) not in free_running_ids
        and all(target.backtrace[-1][0] != _STARVATION_COUNTER for target in list_targets(statement))
    ]


def get_dram_busy_signals(sdram: Any) -> list[Any]:
    """Return signals of which at least one is high while LiteDRAM has a pending command or refresh."""
    controller, crossbar = sdram.controller, sdram.crossbar
    return [
        *(port.cmd.valid for port in crossbar.masters),
        *(getattr(controller.interface, f"bank{bank}").lock for bank in range(crossbar.nbanks)),
        controller.refresher.postponer.req_o,
        controller.refresher.cmd.valid,
    ]


def to_verilog(fragment: Any, platform: Any, name: str, ports: set[Any], *, block_per_signal: bool) -> Any:
    """Convert `fragment` with LiteX. The result has `main_source` and `data_files`.

    With `block_per_signal`, Verilator sees no false combinational loops. LiteX versions without that option
    sort the assignments within each block instead.
    """
    has_regular_comb = "regular_comb" in inspect.signature(verilog.convert).parameters
    style = {"regular_comb": not block_per_signal} if has_regular_comb else {}
    return verilog.convert(
        fragment, ios=ports, name=name, platform=platform, special_overrides=sim_special_overrides, **style
    )
