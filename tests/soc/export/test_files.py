"""The output of `liteseal export`: the Verilog, its header and its testbench."""

import inspect
import re
import shlex
import subprocess
import sys

import pytest

from liteseal.cli import main
from liteseal.soc.area import YOSYS
from liteseal.soc.config import SoCConfig, get_option_field
from liteseal.soc.export import CORES
from liteseal.soc.export.templates import CORE_FIELDS
from liteseal.support import tools
from tests.soc.export.helpers import SMALL_MEMORY, export_core, run_testbench

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


def read_header(path):
    return path.read_text().partition("\n\n")[0]


def get_internal_class_names():
    """Return the class names of the cores, except those that are also terms of the standards."""
    modules = [module for name, module in sys.modules.items() if name.startswith("liteseal.cores.")]
    names = {name for module in modules for name, _ in inspect.getmembers(module, inspect.isclass)}
    return {name for name in names if re.match(r"_?[A-Z]+\d?[a-z]*[A-Z][a-z]", name)}


@pytest.mark.slow
@pytest.mark.parametrize("core", CORES)
def test_export_passes_lint_and_testbench(core, tmp_path, capsys):
    fields = CORE_FIELDS.get(core, ())
    flags = [f"--{flag}={value}" for flag, value in SMALL_MEMORY.items() if get_option_field(flag) in fields]
    assert main(["export", core, *flags, "--out", str(tmp_path / "a b")]) == 0
    path = tmp_path / "a b" / f"liteseal_{core}.v"
    assert capsys.readouterr().out == f"{path}\n"
    assert "gated0_clk" not in path.read_text(), "hardware gets clock enables"
    bench = f"{path.stem}_tb.v"
    script = f"read_verilog {path.name} {bench}; hierarchy -check -top {path.stem}"
    lint = [tools.VERILATOR.require(), "--lint-only", "--timing", bench, path.name]
    for command in (lint, [YOSYS.require(), "-qp", script]):
        result = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
    assert run_testbench(path, "iverilog").stdout == "PASS\n"

    header = read_header(path)
    assert "`" not in header and not get_internal_class_names() & set(re.findall(r"\w+", header))
    prose, _, listing = header.partition("// Ports,")
    for port in re.findall(r"(?:input|output) +\d+ ([a-z]+)", listing):
        assert re.search(rf"\b{port}", prose), f"{port} is not explained"


@pytest.mark.slow
def test_testbench_fails_on_faulty_core(tmp_path):
    path = export_core(tmp_path, "sm3", "faulty", {})
    path.write_text(path.read_text().replace(" ^ ", " | "))
    result = run_testbench(path, "iverilog")
    assert result.returncode != 0 and "FAIL: the digest" in result.stdout


@pytest.mark.slow
def test_header_lists_size_codes_and_reproducing_command(tmp_path):
    options = {"protection": "off", "dram": "8M", "bus": "axi4", "port-bits": 64, "id-bits": 7}
    path = export_core(tmp_path, "memory", "ram", options)
    header = read_header(path)
    assert f"Usable size: {SoCConfig(dram_bytes=8 << 20).layout.data_bytes} bytes" in header
    assert all(text in header for text in ("7 s_axi_arid", "64 m_axi_rdata", "1  mismatch", "3  fills"))
    assert run_testbench(path, "iverilog").stdout == "PASS\n"

    command = header[header.index("export memory") : header.index("// SPDX")].replace("\\\n//", "")
    assert main([*shlex.split(command), "--out", str(tmp_path / "again")]) == 0
    assert (tmp_path / "again" / "ram.v").read_text() == path.read_text()


@pytest.mark.slow
def test_two_exports_of_one_core_do_not_collide(tmp_path):
    files = [export_core(tmp_path, "sm4", name, {"sm4-rounds": n}) for name, n in (("slow", 1), ("fast", 4))]
    slow, fast = (set(re.findall(r"^module \\?([^ (]+)", file.read_text(), re.M)) for file in files)
    assert len(slow) > 1 and not slow & fast
    subprocess.run(["iverilog", "-o", "both.vvp", *sorted(tmp_path.glob("*.v"))], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "choose from aes, multiplier"),
        (["des"], "no core 'des': choose from aes"),
        (["aes", "--stages", "11"], "invalid stages 11"),
        (["sm3", "--stages", "2"], "for aes and gcm only"),
        (["gcm", "--lanes", "1", "--multipliers", "2"], "a multiple of multipliers"),
        (["sm3", "--bus", "axi4"], "for memory only"),
        (["sm3", "--port-bits", "32"], "for cache, engine and memory only"),
        (["memory", "--bus", "ahb"], "axi4"),
        (["memory", "--port-bits", "24"], "not 24"),
        (["memory", "--id-bits", "4"], "with --bus axi4 only"),
        (["memory", "--bus", "axi4", "--port-bits", "16"], "32, 64, 128, 256"),
        (["memory", "--bus", "axi4", "--port-bits", "48"], "32, 64, 128, 256"),
        (["memory", "--bus", "axi4", "--id-bits", "0"], "invalid id_bits 0"),
        (["sm3", "--name", "../up"], "invalid module name"),
        (["sm3", "--name", ""], "invalid module name"),
        (["sm3", "--name", "logic"], "keyword"),
    ],
)
def test_invalid_input_prints_one_error(arguments, message, tmp_path, cli):
    result = cli("export", *arguments, "--out", "out")
    (line,) = result.stderr.decode().splitlines()
    assert result.returncode == 2
    assert message in line and not (tmp_path / "out").exists()
