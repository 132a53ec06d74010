"""Simulates the files that `liteseal export` has written."""

import re
import subprocess

from cocotb_tools.runner import get_runner

from liteseal.cli import main

SMALL = {"lanes": 1, "digit-bits": 8}
SMALL_MEMORY = SMALL | {"cache": "2K", "tag-cache": 512, "protected-size": "192K"}


def export_core(directory, core, name, options):
    flags = [f"--{flag}={value}" for flag, value in options.items()]
    assert main(["export", core, "--name", name, "--out", str(directory), *flags]) == 0
    return directory / f"{name}.v"


def run_testbench(path, simulator):
    """Run the testbench of `path` with the command for `simulator` that its header comment gives."""
    lines = path.with_stem(f"{path.stem}_tb").read_text().splitlines()
    (command,) = (line.partition("$ ")[2] for line in lines if f"$ {simulator}" in line)
    return subprocess.run(command, shell=True, cwd=path.parent, capture_output=True, text=True)


def run_axi_bench(directory, port_bits, *, rounds, **options):
    """Run axi_bench.py on an AXI4 export in Icarus, since cocotb needs a newer Verilator than Debian 12's."""
    options = SMALL_MEMORY | {"digit-bits": 32} | options
    verilog = export_core(directory, "memory", "top", options | {"bus": "axi4", "port-bits": port_bits})
    (usable_bytes,) = re.findall(r"^// Usable size: (\d+) bytes", verilog.read_text(), re.M)
    runner = get_runner("icarus")
    runner.build(sources=[verilog], hdl_toplevel="top", build_dir=directory, build_args=["-g2005"])
    runner.test(
        "tests.soc.export.axi_bench",
        "top",
        seed=1,
        extra_env={"USABLE": usable_bytes, "ROUNDS": str(rounds)},
    )
