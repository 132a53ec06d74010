"""Lists the supported FPGA families. Each has a module, and `family` defines their description."""

from liteseal.soc.fpga.ecp5 import ECP5
from liteseal.soc.fpga.family import Family
from liteseal.soc.fpga.gowin import GOWIN
from liteseal.soc.fpga.xilinx7 import XILINX7

FAMILIES = (ECP5, XILINX7, GOWIN)


def find_family(device: str) -> Family | None:
    """Return the family of the part number `device`, such as LFE5U-85F-6BG381C, or None if unsupported."""
    return next((family for family in FAMILIES if device.upper().startswith(family.part_prefixes)), None)
