"""Generates the device tree that describes the SoC to Linux.

The tree is derived from the configuration and the address map, so it matches the hardware. Labels mark the
values that `start.c` fills in at boot: the RNG seed, which must not be stored in a file, and the RAM size and
clock frequency, so that one image works on every board.
"""

from liteseal.firmware.toolchain.device_tree import format_cpu_properties
from liteseal.soc.address_map import CSR_PAGE_BYTES, get_csr_page_address
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.support.tools import Tool

DTC = Tool(
    ("dtc",), "compiles Linux's device tree", "get it with `sudo apt-get install device-tree-compiler`"
)

SEED_BYTES = 32
# On a panic Linux requests an immediate warm reboot, which the SBI treats as the end of the run.
_BASE_BOOTARGS = "earlycon=sbi panic=-1 reboot=panic_warm"
# Shows a panic or an oops, but not the missing-console warning. It must precede `earlycon`, which
# immediately prints the log buffer.
_QUIET_BOOTARG = "loglevel=3"

_UART_TEMPLATE = """
    serial@{address:x} {{
        compatible = "litex,liteuart";
        reg = <{address:#x} {size:#x}>;
    }};
"""
_TREE_TEMPLATE = """\
/dts-v1/;

/ {{
    #address-cells = <1>;
    #size-cells = <1>;
    model = "LiteSeal";
    compatible = "liteseal,soc";

    chosen {{
        bootargs = "{arguments}";
        linux,initrd-start = <{initramfs.start:#x}>;
        linux,initrd-end = <{initramfs.stop:#x}>;
        rng-seed = tree_seed: [{seed}] tree_seed_end:;
    }};

    cpus {{
        #address-cells = <1>;
        #size-cells = <0>;
        timebase-frequency = <tree_timebase: {config.clock_hz}>;

        cpu@0 {{
            compatible = "riscv";
            {cpu_properties}
            riscv,isa = "{config.processor.isa}";
            mmu-type = "riscv,sv32";

            interrupt-controller {{
                compatible = "riscv,cpu-intc";
                interrupt-controller;
                #address-cells = <0>;
                #interrupt-cells = <1>;
            }};
        }};
    }};

    memory@{ram:x} {{
        device_type = "memory";
        reg = <{ram:#x} tree_memory_bytes: {config.layout.data_bytes:#x}>;
    }};
{uart}}};
"""


def generate_device_tree(
    config: SoCConfig, initramfs: range, *, console: bool = True, quiet: bool = False, arguments: str = ""
) -> str:
    """Return the DTS source. Without `console` the UART node is omitted, and Linux prints through the SBI."""
    bootargs = [
        *[_QUIET_BOOTARG] * quiet,
        _BASE_BOOTARGS,
        *["console=liteuart"] * console,
        *arguments.split(),
    ]
    # Linux 6.1 reads `riscv,isa`. From 6.6 on, it does so only with CONFIG_RISCV_ISA_FALLBACK.
    return _TREE_TEMPLATE.format(
        config=config,
        cpu_properties=format_cpu_properties(config.processor),
        ram=MAIN_RAM_BASE,
        initramfs=initramfs,
        arguments=" ".join(bootargs).replace("\\", "\\\\").replace('"', '\\"'),
        seed=bytes(SEED_BYTES).hex(),
        uart=_UART_TEMPLATE.format(address=get_csr_page_address("uart"), size=CSR_PAGE_BYTES)
        if console
        else "",
    )
