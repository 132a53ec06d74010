"""`liteseal devicetree` prints the SoC's device tree source, for Zephyr's LiteX drivers."""

from liteseal.cli import CommandParser
from liteseal.firmware.toolchain.device_tree import generate_zephyr_device_tree
from liteseal.options.config import add_config_options, build_config


def main(argv: list[str]) -> int:
    parser = CommandParser("devicetree")
    add_config_options(parser)
    print(generate_zephyr_device_tree(build_config(parser.parse_args(argv))), end="")
    return 0
