"""Generates the SoC's device tree, with the bindings of Zephyr's LiteX drivers.

Those drivers find each register by its entry in `reg-names`, so the entries come from the SoC's CSR objects.
"""

from liteseal.soc.address_map import INTERRUPTS, SRAM_BASE, SRAM_BYTES
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.soc.processor import Processor

# The label, node name, `compatible` and further properties of each CSR page that Zephyr has a driver for.
_PERIPHERALS = {
    "ctrl": ("ctrl0", "soc-controller", "litex,soc-controller", ()),
    "uart": ("uart0", "serial", "litex,uart", ("current-speed = <115200>",)),
    "timer0": ("timer0", "timer", "litex,timer0", ()),
}
_TREE_TEMPLATE = """\
/dts-v1/;

/ {{
    #address-cells = <1>;
    #size-cells = <1>;
    model = "LiteSeal";
    compatible = "liteseal,soc", "litex,vexriscv";

    chosen {{
        zephyr,console = &uart0;
        zephyr,shell-uart = &uart0;
        zephyr,sram = &ram0;
    }};

    cpus {{
        #address-cells = <1>;
        #size-cells = <0>;

        cpu0: cpu@0 {{
            compatible = "litex,vexriscv-standard", "riscv";
            clock-frequency = <{config.clock_hz}>;
            {cpu_properties}
        }};
    }};

    ram0: memory@{ram:x} {{
        device_type = "memory";
        reg = <{ram:#x} {config.layout.data_bytes:#x}>;
    }};

    soc {{
        #address-cells = <1>;
        #size-cells = <1>;
        compatible = "litex,vexriscv";
        ranges;

        /* The addresses are the numbers of two CSRs of the CPU. */
        intc0: interrupt-controller@bc0 {{
            compatible = "litex,vexriscv-intc0";
            reg = <0xbc0 4>, <0xfc0 4>;
            reg-names = "irq_mask", "irq_pending";
            interrupt-controller;
            #address-cells = <0>;
            #interrupt-cells = <2>;
            riscv,max-priority = <7>;
        }};

        sram0: sram@{sram:x} {{
            compatible = "mmio-sram";
            reg = <{sram:#x} {sram_bytes:#x}>;
        }};
{peripherals}    }};
}};
"""


def format_cpu_properties(processor: Processor) -> str:
    """Return the properties of the node `cpu@0` that Linux and Zephyr share, indented for that node."""
    extensions = ", ".join(f'"{name}"' for name in (*processor.extensions, "zicntr", "zicsr", "zifencei"))
    properties = (
        'device_type = "cpu";',
        "reg = <0>;",
        'riscv,isa-base = "rv32i";',
        f"riscv,isa-extensions = {extensions};",
    )
    return f"\n{'':12}".join(properties)


def generate_zephyr_device_tree(config: SoCConfig) -> str:
    """Return the DTS source of the SoC that `config` describes."""
    return _TREE_TEMPLATE.format(
        config=config,
        cpu_properties=format_cpu_properties(config.processor),
        ram=MAIN_RAM_BASE,
        sram=SRAM_BASE,
        sram_bytes=SRAM_BYTES,
        peripherals="".join(map(_format_peripheral, _PERIPHERALS)),
    )


def _format_peripheral(page: str) -> str:
    # This imports LiteX, which takes seconds and which Linux's tree does not need.
    from liteseal.soc.registers import get_register_map

    label, node_name, compatible, extra_properties = _PERIPHERALS[page]
    registers = get_register_map()[page]
    separator = f",\n{'':16}"
    properties = [
        f'compatible = "{compatible}"',
        "reg = " + separator.join(f"<{register.address:#x} {4 * register.words}>" for register in registers),
        "reg-names = " + separator.join(f'"{register.name}"' for register in registers),
        *extra_properties,
    ]
    if page in INTERRUPTS:
        properties += ["interrupt-parent = <&intc0>", f"interrupts = <{INTERRUPTS[page]} 0>"]
    body = "".join(f"{'':12}{line};\n" for line in properties)
    return f"\n{'':8}{label}: {node_name}@{registers[0].address:x} {{\n{body}{'':8}}};\n"
