"""Exports each core as stand-alone Verilog, for designs that use neither Amaranth nor LiteX.

An exported file may be used without this project, so it starts with a header that documents the core, and
comes with an example testbench. The directory `cores` has the templates of both for each core.
"""

import re
from collections.abc import Callable

from amaranth import Module
from amaranth.lib import wiring

from liteseal.cores.aes.lanes import AesLanes
from liteseal.cores.ascon.core import Ascon
from liteseal.cores.gcm.core import GcmCore
from liteseal.cores.gcm.ghash import Ghash
from liteseal.cores.gcm.multiplier import GfMultiplier
from liteseal.cores.memory.axi.path import AxiMemoryPath, check_port_bits
from liteseal.cores.memory.cache.controller import Cache
from liteseal.cores.memory.engine.core import Engine
from liteseal.cores.memory.path import MemoryPath
from liteseal.cores.sm2.core import SM2Core
from liteseal.cores.sm2.parameters import CONFIGURATIONS
from liteseal.cores.sm3.core import SM3
from liteseal.cores.sm4.core import SM4
from liteseal.cores.trng.generator import EntropyGenerator
from liteseal.cores.verilog import generate_verilog_file
from liteseal.soc.config import SoCConfig, reject_weak_scheme
from liteseal.soc.export.templates import ExportedCore, render_header, render_testbench
from liteseal.support.errors import InputError

# Each takes the configuration and the number of AES pipeline stages.
CORES: dict[str, Callable[[SoCConfig, int], wiring.Component]] = {
    "aes": lambda config, stages: AesLanes(config.lanes, stages),
    "multiplier": lambda config, _: GfMultiplier(config.digit_bits),
    "ghash": lambda config, _: Ghash(config.lanes, config.multipliers, config.digit_bits),
    "gcm": lambda config, stages: GcmCore(
        config.lanes, config.multipliers, stages, config.digit_bits, config.tag_bits
    ),
    "cache": lambda config, _: Cache(config.memory),
    "engine": lambda config, _: Engine(config.replace(protection=True).memory),
    "memory": lambda config, _: MemoryPath(config.memory),
    "trng": lambda _config, _: EntropyGenerator(),
    "sm2": lambda config, _: SM2Core(CONFIGURATIONS[config.sm2]),
    "sm3": lambda _config, _: SM3(),
    "sm4": lambda config, _: SM4(config.sm4_rounds),
    "ascon": lambda config, _: Ascon(config.ascon_rounds),
}
BUSES = ("wishbone", "axi4")
# Verilator warnings that generated Verilog triggers, and that would otherwise be fatal.
_WAIVED_WARNINGS = (
    "WIDTH",
    "LITENDIAN",
    "CASEINCOMPLETE",
    "CASEOVERLAP",
    "UNOPTFLAT",
    "UNSIGNED",
    "CMPCONST",
    "SYMRSVDWORD",
)


def get_module_name(name: str) -> str:
    return f"liteseal_{name}"


def export_files(
    name: str,
    config: SoCConfig,
    stages: int = 1,
    *,
    module: str | None = None,
    bus: str = "wishbone",
    id_bits: int = 4,
) -> dict[str, str]:
    """Return a map from file name to text: the Verilog of the core `name` as `module`, then its testbench.

    `bus` and `id_bits` are for the core "memory", whose DRAM side has `config.port_bits`.
    """
    if module is not None:
        _check_module_name(module)
    exported_core = _build_core(name, config, stages, module or get_module_name(name), bus, id_bits)
    return {
        f"{exported_core.module}.v": _render_verilog(exported_core),
        f"{exported_core.module}_tb.v": render_testbench(exported_core),
    }


def _build_core(
    name: str, config: SoCConfig, stages: int, module: str, bus: str, id_bits: int
) -> ExportedCore:
    if name not in CORES:
        raise InputError(f"no core {name!r}: choose from {', '.join(CORES)}")
    if bus not in BUSES:
        raise InputError(f"no bus {bus!r}: choose from {', '.join(BUSES)}")
    reject_weak_scheme(config.scheme)
    is_axi = name == "memory" and bus == "axi4"
    try:
        if is_axi:
            check_port_bits(config.port_bits)
        core = AxiMemoryPath(config.memory, id_bits) if is_axi else CORES[name](config, stages)
    except ValueError as error:
        raise InputError(f"cannot build {name}: {error}") from None
    return ExportedCore(name, module, core, config, stages, is_axi, id_bits)


def _render_verilog(exported_core: ExportedCore) -> str:
    return "\n".join(
        [
            *(f"// {line}".rstrip() for line in render_header(exported_core).splitlines()),
            "",
            *(f"/* verilator lint_off {warning} */" for warning in _WAIVED_WARNINGS),
            generate_verilog_file(exported_core.core, exported_core.module).read_text().rstrip(),
            *(f"/* verilator lint_on {warning} */" for warning in _WAIVED_WARNINGS),
            "",
        ]
    )


class _NameProbe(wiring.Component):
    probed: wiring.In(1)  # type: ignore[valid-type]

    def elaborate(self, platform: object) -> Module:
        return Module()


def _check_module_name(module: str) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w{0,99}", module, re.ASCII):
        raise InputError(
            f"invalid module name {module!r}: must be 1 to 100 letters, digits or _, and not start with a "
            "digit"
        )
    # Yosys escapes a name that is a Verilog keyword.
    if f"module {module}(" not in generate_verilog_file(_NameProbe(), module).read_text():
        raise InputError(f"invalid module name {module!r}: it is a Verilog keyword")
