"""Detects a SoC's debug ports and external bus bridges.

Each is a bus master on the trusted side of the engine, so it reads and writes plaintext and can run arbitrary
code. That is useful in development, but defeats signed boot.
"""

from typing import Any

from liteseal.soc.adapter.modules import list_class_names
from liteseal.support.errors import InputError
from liteseal.support.notices import print_notice

# Matched by class name: a design may give the instances any name, and most of the packages are not installed.
_BRIDGES = {
    "Stream2Wishbone": "a UART or JTAG bridge",
    "LiteEthEtherbone": "an Etherbone bridge",
    "SPIBone": "an SPI bridge",
    "I2CBone": "an I2C bridge",
    "LitePCIeWishboneMaster": "a PCIe bridge",
    "LitePCIeAXISlave": "a PCIe bridge",
    "USBWishboneBridge": "a USB bridge",
    "LiteScopeAnalyzer": "a logic analyser",
}


def find_debug_ports(soc: Any) -> list[str]:
    ports = {_BRIDGES[name] for name in list_class_names(soc) if name in _BRIDGES}
    if soc.seal_config.processor.debug:
        ports.add("a CPU with a debug port")
    return sorted(ports)


def check_debug_ports(soc: Any) -> None:
    """Raise `InputError` if `soc` has a debug port that it does not allow. Signed boot allows none."""
    config, ports = soc.seal_config, " and ".join(find_debug_ports(soc))
    if ports and config.signed_boot:
        raise InputError(
            f"this SoC has {ports}, through which anyone with a cable reads its memory and runs any code: "
            "signed boot (--trust) needs a design without debug ports"
        )
    if not ports or not config.protection:
        return
    # A CPU's debug port is reached through a bridge, so choosing that CPU allows bridges.
    if not (soc.allow_debug_bridges or config.processor.debug):
        raise InputError(
            f"this SoC has {ports}, which reads protected memory as plaintext: remove it, or set "
            "allow_debug_bridges = True in the SoC's class"
        )
    print_notice(f"warning: this SoC has {ports}, which reads protected memory as plaintext")
