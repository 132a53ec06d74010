"""The tree of `liteseal devicetree`, compiled by dtc and read back by fdtget."""

import subprocess

import pytest

from liteseal.cli import main
from liteseal.firmware.linux.device_tree import DTC
from liteseal.soc.config import SoCConfig


@pytest.fixture
def compile_tree(tmp_path, capsys):
    def compile_with_options(*options):
        assert main(["devicetree", *options]) == 0
        blob = tmp_path / "soc.dtb"
        source = capsys.readouterr().out
        result = subprocess.run([DTC.require(), "-o", blob], input=source, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")

        def read_property(node, name, value_type="u"):
            words = subprocess.check_output(["fdtget", "-t", value_type, blob, node, name], text=True).split()
            return words if value_type == "s" else list(map(int, words))

        return read_property

    return compile_with_options


@pytest.mark.parametrize(
    ("node", "compatible", "interrupt", "register_names"),
    [
        (
            "/soc/serial@f0001000",
            "litex,uart",
            0,
            "rxtx txfull rxempty ev_status ev_pending ev_enable txempty rxfull",
        ),
        (
            "/soc/timer@f0001800",
            "litex,timer0",
            1,
            "load reload en update_value value ev_status ev_pending ev_enable uptime_latch uptime_cycles",
        ),
        ("/soc/soc-controller@f0000000", "litex,soc-controller", None, "reset scratch bus_errors"),
    ],
)
def test_nodes_have_the_registers_of_zephyr_drivers(
    compile_tree, node, compatible, interrupt, register_names
):
    read_property = compile_tree()
    names, base = register_names.split(), int(node.partition("@")[2], 16)
    assert read_property(node, "compatible", "s") == [compatible]
    assert read_property(node, "reg-names", "s") == names
    assert read_property(node, "reg")[::2] == [base + 4 * index for index in range(len(names))]
    assert read_property(node, "reg")[1::2] == [8 if name == "uptime_cycles" else 4 for name in names]
    if interrupt is not None:
        assert read_property(node, "interrupts") == [interrupt, 0]


def test_tree_follows_the_configuration(compile_tree):
    read_property = compile_tree("--cpu", "imac", "--protected-size", "1M")
    assert read_property("/memory@40000000", "reg") == [0x4000_0000, 1 << 20]
    assert read_property("/cpus/cpu@0", "riscv,isa-extensions", "s")[:4] == ["i", "m", "c", "zicntr"]
    assert read_property("/cpus/cpu@0", "clock-frequency") == [SoCConfig().clock_hz]
