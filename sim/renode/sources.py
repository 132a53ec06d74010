"""Concatenates the C# models into the one file that Renode compiles.

The models hard-code no register address or cipher table. Those are taken from the gateware and appended as
the class `Map`, so the two always match.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from liteseal.cores.ascon.programs import PARAMETERS, Variant
from liteseal.cores.port.queue import DEPTH
from liteseal.cores.sm2 import curve
from liteseal.cores.sm3 import core as sm3
from liteseal.cores.sm4 import constants as sm4
from liteseal.cores.trng.generator import RAW_WORDS
from liteseal.firmware.toolchain.library import build_headers
from liteseal.soc import address_map

MODELS = Path(__file__).parent / "models"

_PREAMBLE = """\
// Generated: LiteSeal's peripherals for Renode, and the register map of the SoC.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Runtime.InteropServices;
using Antmicro.Renode.Core;
using Antmicro.Renode.Core.Extensions;
using Antmicro.Renode.Exceptions;
using Antmicro.Renode.Peripherals.Bus;
using Antmicro.Renode.Peripherals.CPU;
using Antmicro.Renode.Peripherals.Miscellaneous;
using Antmicro.Renode.Peripherals.UART;
using Antmicro.Renode.Time;
using Antmicro.Renode.Utilities;
using static Antmicro.Renode.Peripherals.LiteSeal.Words;

namespace Antmicro.Renode.Peripherals.LiteSeal {
"""


def read_register_constants() -> dict[str, int]:
    """Return the constants of <liteseal/csr.h>. Parsing the cached header avoids importing LiteX."""
    header = (build_headers() / "liteseal" / "csr.h").read_text()
    return {name: int(value, 16) for name, value in re.findall(r"^#define (\w+) (0x\w+)$", header, re.M)}


def _collect_constants() -> dict[str, int]:
    sizes = ("ROM_BASE", "ROM_BYTES", "HOST_BYTES", "CSR_BASE", "CSR_PAGE_BYTES")
    return (
        read_register_constants()
        | {name: getattr(address_map, name) for name in sizes}
        | {"CSR_BYTES": 32 * address_map.CSR_PAGE_BYTES, "QUEUE_WORDS": DEPTH, "TRNG_RAW_WORDS": RAW_WORDS}
        | {"SM3_T_EARLY": sm3.T_EARLY, "SM3_T_LATE": sm3.T_LATE}
    )


def _collect_tables() -> dict[str, Iterable[int]]:
    variants = [PARAMETERS[variant] for variant in sorted(Variant, key=lambda variant: variant.value)]
    tables: dict[str, Iterable[int]] = {
        "SM3_IV": sm3.IV,
        "ASCON_IVS": b"".join(parameters.iv for parameters in variants),
    }
    for name in ("SBOX", "FK", "CK"):
        tables[f"SM4_{name}"] = getattr(sm4, name)
    for name in ("rate_bytes", "block_rounds", "keyed", "big_endian"):
        tables[f"ASCON_{name.upper()}"] = [getattr(parameters, name) for parameters in variants]
    for name, number in {
        "P": curve.P,
        "N": curve.N,
        "B": curve.B,
        "GX": curve.G[0],
        "GY": curve.G[1],
    }.items():
        tables[f"SM2_{name}"] = [number >> shift & 0xFFFF_FFFF for shift in range(224, -1, -32)]
    return tables


def generate_models_source() -> str:
    # C# shifts only by an int.
    members = [
        f"public const {'int' if name.endswith('_SHIFT') else 'uint'} {name} = {value:#x};"
        for name, value in _collect_constants().items()
    ]
    members += [
        f"public static readonly uint[] {name} = {{ {', '.join(f'{value:#x}' for value in values)} }};"
        for name, values in _collect_tables().items()
    ]
    register_map = "public static class Map\n{\n" + "".join(f"    {member}\n" for member in members) + "}\n"
    models = [path.read_text() for path in sorted(MODELS.glob("*.cs"))]
    return "\n".join([_PREAMBLE, *models, register_map, "}\n"])
