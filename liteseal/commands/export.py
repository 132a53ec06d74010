"""`liteseal export` writes one core as a Verilog file with a testbench, for use in any other design."""

import argparse
import warnings
from pathlib import Path

from amaranth.hdl import UnusedElaboratable

from liteseal.cli import CommandParser
from liteseal.options.config import add_config_options, build_config
from liteseal.options.usage import reject_options
from liteseal.soc.config import OPTIONS
from liteseal.soc.export import BUSES, CORES, export_files
from liteseal.soc.export.templates import CORE_FIELDS, CORES_WITH_DRAM, PIPELINED_CORES
from liteseal.support.errors import InputError
from liteseal.support.notices import print_stderr
from liteseal.support.reports import create_output_directory, write_text

_AXI_PORT_BITS = 32
_AXI_ID_BITS = 4


def main(argv: list[str]) -> int:
    parser = CommandParser("export")
    parser.add_argument("core", nargs="?", metavar="CORE", help=", ".join(CORES))
    parser.add_argument("--stages", type=int, default=1, help="pipeline depth of aes and gcm, 1 to 10")
    parser.add_argument(
        "--name", metavar="MODULE", help="of the module and its files (default: liteseal_CORE)"
    )
    parser.add_argument(
        "--bus",
        type=str.lower,
        choices=BUSES,
        help="of memory: Wishbone and a LiteDRAM port, or AXI4 for both",
    )
    parser.add_argument(
        "--port-bits", type=int, metavar="N", help="width of the DRAM side (default: 16, and 32 for axi4)"
    )
    parser.add_argument("--id-bits", type=int, metavar="N", help="width of the IDs of axi4 (default: 4)")
    parser.add_argument(
        "--out", type=Path, default=Path("build", "export"), metavar="DIR", help="default: build/export"
    )
    add_config_options(parser, without=("accelerators",))
    arguments = parser.parse_args(argv)
    if arguments.core is None:
        raise InputError(f"name a core: choose from {', '.join(CORES)}")
    name, is_axi = arguments.core.lower(), arguments.bus == "axi4"
    if name in CORES:
        _reject_inapplicable_options(arguments, name)
    if not is_axi:
        reject_options(arguments, ["--id-bits"], "is for memory with --bus axi4 only")

    config = build_config(arguments)
    default_port_bits = _AXI_PORT_BITS if is_axi else config.port_bits
    config = config.replace(
        port_bits=default_port_bits if arguments.port_bits is None else arguments.port_bits
    )
    id_bits = _AXI_ID_BITS if arguments.id_bits is None else arguments.id_bits
    # A core that rejects its parameters is never elaborated, which Amaranth would warn about.
    warnings.simplefilter("ignore", UnusedElaboratable)
    files = export_files(
        name, config, arguments.stages, module=arguments.name, bus=arguments.bus or BUSES[0], id_bits=id_bits
    )
    output_directory = create_output_directory(arguments.out)
    for file, text in files.items():
        write_text(output_directory / file, text)
    print(output_directory / next(iter(files)))
    return 0


def _reject_inapplicable_options(arguments: argparse.Namespace, core: str) -> None:
    cores_by_flag = {"--stages": PIPELINED_CORES, "--bus": ("memory",), "--port-bits": CORES_WITH_DRAM} | {
        f"--{option.name}": tuple(name for name, fields in CORE_FIELDS.items() if field in fields)
        for field, option in OPTIONS.items()
    }
    for flag, cores in cores_by_flag.items():
        if core in cores or flag not in arguments.specified_flags:
            continue
        # One set of options describes the memory path and both of its halves.
        if core in CORES_WITH_DRAM and "memory" in cores and flag not in ("--bus", "--protection"):
            print_stderr(f"warning: {flag} has no effect on {core}")
        else:
            names = " and ".join(", ".join(cores).rsplit(", ", 1))
            raise InputError(f"{flag} does not apply to {core}: it is for {names or 'a whole SoC'} only")
