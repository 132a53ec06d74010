"""`liteseal build` builds a board's bitstream and its report, using `liteseal.boards.flow`."""

from pathlib import Path

from liteseal.boards.catalog import BOARDS, resolve_target
from liteseal.boards.flash import get_flash_layout
from liteseal.boards.flow import PROJECT_SCRIPT, REPORT_FILE, STEPS, build_target
from liteseal.cli import CommandParser
from liteseal.firmware.boot.owner import Owner
from liteseal.options.boot import add_owner_options, build_owner, has_owner_options
from liteseal.options.config import add_config_options, get_config_options, warn_inactive_options
from liteseal.options.output import add_force_option, build_overwrite_policy
from liteseal.options.seed import add_seed_option
from liteseal.options.usage import reject_options
from liteseal.support.errors import InputError


def main(argv: list[str]) -> int:
    parser = CommandParser("build")
    parser.epilog = (
        "Boards default to --sm4-rounds 1, and the smallest FPGAs to a smaller engine. "
        "Only the ULX3S 85F has accelerators by default, and not with --cpu linux."
    )
    parser.add_argument("--board", metavar="|".join(BOARDS), help="required")
    parser.add_argument("--device", help="the FPGA, like 45F or A7-35 (default: the board's largest)")
    parser.add_argument("--revision", help="of the board, as in litex-boards")
    parser.add_argument("--sdram-module", help="the DRAM chip, as in litex-boards")
    parser.add_argument("--clock-mhz", type=float, help="system clock (default: the board's)")
    parser.add_argument("--toolchain", help="for the Arty's project: vivado (default) or openxc7")
    add_seed_option(
        parser.add_argument,
        "the placer, not of the key",
        bits=31,
        unset_meaning="the first of three that works",
    )
    parser.add_argument("--until", choices=STEPS, help="stop after this step")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: build/BOARD")
    add_force_option(parser)
    add_owner_options(parser)
    add_config_options(parser, without=("dram_bytes",))
    arguments = parser.parse_args(argv)
    if arguments.board is None:
        raise InputError(f"--board is required: choose from {', '.join(BOARDS)}")

    target = resolve_target(
        arguments.board,
        device=arguments.device,
        revision=arguments.revision,
        sdram_module=arguments.sdram_module,
        clock_mhz=arguments.clock_mhz,
        options=get_config_options(arguments),
        toolchain=arguments.toolchain,
    )
    family = target.device.family
    if arguments.until in ("verilog", "synthesis") or not family.router:
        reject_options(arguments, ["--seed"], "is for the placer, and this build stops before placement")
    warn_inactive_options(arguments, [target.config])
    output_directory = arguments.out or Path("build", target.board.name)
    owner = None
    if has_owner_options(arguments):
        owner = build_owner(arguments, Owner(layout=get_flash_layout(target.board, target.revision)))
    report = build_target(
        target,
        output_directory,
        seed=arguments.seed,
        until=arguments.until,
        owner=owner,
        policy=build_overwrite_policy(arguments),
    )
    if report.lut is not None:
        print(
            f"{report.lut:,} {family.units['lut'].name}, {report.ff:,} flip-flops, "
            f"{report.bram} block RAMs, {report.dsp} multipliers"
        )
    if report.bitstream:
        print(f"meets timing: {report.fmax_mhz} MHz for a clock of {report.clock_mhz:g} MHz")
    print(f"wrote {output_directory / (report.bitstream or 'gateware')} and {output_directory / REPORT_FILE}")
    if not family.router:
        print(f"not routed: with {target.toolchain} installed, run `bash {PROJECT_SCRIPT}` in that directory")
    return 0
