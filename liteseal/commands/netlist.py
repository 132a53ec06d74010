"""`liteseal netlist` synthesises the ULX3S design, boots a program on the result and attacks it once."""

from pathlib import Path

from liteseal.boards import flow
from liteseal.boards.catalog import resolve_target
from liteseal.cli import CommandParser
from liteseal.options.config import add_config_options, get_config_options, warn_inactive_options
from liteseal.options.output import add_force_option, build_overwrite_policy
from liteseal.sim.netlist import session
from liteseal.support import tools
from liteseal.support.errors import LiteSealError


def main(argv: list[str]) -> int:
    parser = CommandParser("netlist")
    parser.add_argument("--device", default="25F", help="85F, 45F or 25F (default: 25F, the quickest)")
    parser.add_argument("--out", type=Path, default=Path("build/netlist"), metavar="DIR")
    add_force_option(parser)
    add_config_options(parser, without=("dram_bytes",))
    arguments = parser.parse_args(argv)
    target = resolve_target("ulx3s", device=arguments.device, options=get_config_options(arguments))
    warn_inactive_options(arguments, [target.config])
    for tool in (tools.VERILATOR, tools.HOST_CXX):
        tool.require()

    program = session.compile_victim()
    with tools.create_build_directory() as rom_directory:
        rom = session.write_rom(target.config, program, rom_directory / "rom.bin")
        report = flow.build_target(
            target, arguments.out, until="synthesis", rom=rom, policy=build_overwrite_policy(arguments)
        )
    simulator = session.compile_netlist(arguments.out / "gateware" / f"{flow.TOP}.json", flow.TOP)

    address, console_output = program.find_symbol("balance").address, ""
    for line in session.stream_console(simulator, target.config, address):
        print(line, end="", flush=True)
        console_output += line
    expected_prefix = f"booted\n\nintegrity violation: load at {address:#010x}\n"
    if not (console_output.startswith(expected_prefix) and console_output.endswith("[exit 135]\n")):
        raise LiteSealError("the netlist did not both boot and catch the spoof")
    print(f"the netlist of {report.lut:,} LUT4 booted, and caught the spoof")
    return 0
