"""The results of `build` and `load`, with fake tools and a fake programmer."""

import json
import os
import sys

import pytest

from liteseal.boards import elaborate, flow, survey
from liteseal.boards.flow import ROUTED_FILE
from liteseal.boards.progress import (
    STALL_TIMEOUT_SECONDS,
    CongestionError,
    StallDetector,
    parse_progress,
    run_step,
)
from liteseal.boards.report import BuildReport
from liteseal.cli import main
from liteseal.cores.trng.oscillators import RING_LENGTHS
from liteseal.soc.boot import generate_placeholder_record
from liteseal.soc.fpga.ecp5 import ECP5
from liteseal.soc.fpga.gowin import GOWIN
from liteseal.soc.fpga.xilinx7 import XILINX7
from liteseal.support.errors import LiteSealError
from liteseal.support.outputs.manifest import MANIFEST_FILE
from tests.boot_keys import BOOT_KEY, create_owner, write_keys
from tests.support.outputs.test_directory import read_tree


def create_netlist(luts, ring_lengths, family=ECP5):
    cells, noise = [{"type": "CCU2C"}] * (luts // 2), family.noise
    for ring, length in enumerate(ring_lengths):
        nets = range(10 * ring, 10 * ring + length)
        inverter = {"type": noise.lut.cell, "attributes": {"keep": "1"}, "parameters": {"INIT": "0001"}}
        pins = [{noise.lut.inputs[0]: [nets[i - 1]], noise.lut.output: [nets[i]]} for i in range(length)]
        cells += [inverter | {"connections": connections} for connections in pins]
        cells.append({"type": noise.flip_flops[0], "connections": {noise.data_pin: [nets[0]]}})
    return {"modules": {"liteseal": {"cells": dict(enumerate(cells)), "netnames": {"last": {"bits": [999]}}}}}


@pytest.fixture
def fake_tool(tmp_path, monkeypatch):
    """A function that installs a fake tool on PATH, which records its arguments and writes `files`."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)

    def install_tool(name, files, status=0):
        script = tmp_path / "bin" / name
        script.write_text(
            f"#!{sys.executable}\nimport json, sys\n"
            "if sys.argv[1:] in (['-V'], ['--version']): sys.exit(print('1.0'))\n"
            f"json.dump(sys.argv[1:], open({str(script) + '.arguments'!r}, 'w'))\n"
            f"for name, content in {files!r}.items(): json.dump(content, open(name, 'w'))\n"
            f"print('ERROR: it broke' if {status} else '')\nsys.exit({status})\n"
        )
        script.chmod(0o755)
        return lambda: json.loads(script.with_suffix(".arguments").read_text())

    return install_tool


@pytest.fixture
def build(fake_tool, monkeypatch):
    def fake_elaborate(target, output_directory, top, rom):
        (output_directory / "gateware").mkdir(exist_ok=True)
        parts = (word >> shift & 511 for word in generate_placeholder_record() for shift in (0, 9, 18, 27))
        (output_directory / ROUTED_FILE).write_text(
            f".bram_init 3\n{' '.join(f'{part:03x}' for part in parts)}\n"
        )
        return elaborate.Design([], [])

    monkeypatch.setattr(elaborate, "elaborate_target", fake_elaborate)

    def run_build(luts=1000, rings=RING_LENGTHS, fmax=55.559, constraint=50, nextpnr_status=0):
        clocks = {"sys": {"achieved": fmax, "constraint": constraint}}
        fake_tool("yosys", {"liteseal.json": create_netlist(luts, rings)})
        fake_tool("nextpnr-ecp5", {"timing.json": {"fmax": clocks, "critical_paths": []}}, nextpnr_status)
        fake_tool("ecppack", {"owned.bit": "bits"})
        return main(["build", "--board", "colorlight-i5"])

    return run_build


def test_successful_build_is_reported_and_loadable(build, fake_tool, tmp_path):
    assert build() == 0
    output_directory = tmp_path / "build" / "colorlight-i5"
    report = json.loads((output_directory / "report.json").read_text())
    metrics = [report[key] for key in ("format", "lut", "ff", "bram", "dsp", "clock_mhz", "fmax_mhz")]
    assert metrics == [1, 1000 + sum(RING_LENGTHS), 32, 0, 0, 50, 55.55]
    assert report["config"]["lanes"] == 1 and report["tools"]["yosys"] == "1.0"
    assert survey.format_table([BuildReport.read(output_directory / "report.json")]).endswith(
        "| `colorlight-i5` 25F | on | none | 1,158 | 32 | 0 | 0 | 50 | 55.55 |"
    )

    arguments = fake_tool("openFPGALoader", {})
    assert main(["load", "--flash"]) == 0
    # The last call leaves the flash unprotected. test_programmer.py checks the write before it.
    assert arguments() == ["--board", "colorlight-i5", "--unprotect-flash"]
    assert main(["load"]) == 0
    assert arguments()[-1] == str(output_directory / "liteseal.bit")
    assert main(["load", "--board", "ulx3s", "--out", str(output_directory)]) == 2
    fake_tool("openFPGALoader", {}, status=1)
    assert main(["load"]) == 1


def test_signed_build_reports_owner_without_leaking_boot_key(build, tmp_path, capsys):
    keys = write_keys(tmp_path)
    build()
    signed = ["build", "--board", "colorlight-i5", "--trust", str(keys.public), "--min-version", "4"]
    assert main([*signed, "--boot-key", str(keys.boot)]) == 0
    output_directory = tmp_path / "build" / "colorlight-i5"
    report = BuildReport.read(output_directory / "report.json")
    assert report.config.signed_boot and report.owner.has_boot_key
    assert report.owner.to_owner() == create_owner(boot_key=None, min_version=4)
    texts = [
        *capsys.readouterr(),
        *(path.read_text() for path in output_directory.rglob("*") if path.is_file()),
    ]
    assert not any(BOOT_KEY.hex()[:8] in text or BOOT_KEY[3::-1].hex() in text for text in texts)
    assert main([*signed, "--cpu", "full+debug"]) == 2
    assert "debug port" in capsys.readouterr().err and (output_directory / "liteseal.bit").exists()


@pytest.mark.parametrize(
    "build_options, message",
    [
        ({"fmax": 49.999}, "misses timing: the system clock reaches 49.99 MHz of 50"),
        ({"constraint": 12}, "timing is unchecked"),
        ({"luts": 25_000}, "does not fit: it takes 25,158 LUT4, and the 25F has 24,288"),
        ({"rings": RING_LENGTHS[1:]}, "did not preserve the TRNG's 32 ring oscillators"),
    ],
)
def test_failed_build_exits_1_without_bitstream(build, fake_tool, tmp_path, capsys, build_options, message):
    assert build() == 0
    assert build(**build_options) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.rglob("*.bit"))
    assert json.loads((tmp_path / "build/colorlight-i5/report.json").read_text())["bitstream"] is None
    fake_tool("openFPGALoader", {})
    assert main(["load"]) == 2


def test_tool_failure_keeps_earlier_build(build, tmp_path, capsys):
    output_directory = tmp_path / "build/colorlight-i5"
    assert build(nextpnr_status=1) == 1
    assert "(see build/colorlight-i5/nextpnr-ecp5.log):\nERROR: it broke" in capsys.readouterr().err
    assert build() == 0
    earlier_files = read_tree(output_directory)
    assert build(luts=2000, nextpnr_status=1) == 1
    assert "(see build/colorlight-i5/failed.log):\nERROR: it broke" in capsys.readouterr().err
    assert read_tree(output_directory) == earlier_files | {"failed.log": "ERROR: it broke\n"}


def test_build_without_manifest_is_rebuilt(build, tmp_path):
    output_directory = tmp_path / "build/colorlight-i5"
    assert build() == 0
    (output_directory / MANIFEST_FILE).unlink()
    (output_directory / "gateware/notes.txt").write_text("user")
    assert build(luts=2000) == 0
    assert BuildReport.read(output_directory / "report.json").lut > 2000
    assert (output_directory / "gateware/notes.txt").read_text() == "user"


@pytest.mark.parametrize(
    "options, congested_seeds, expected_seeds, status",
    [([], "", "1", 0), ([], "1", "12", 0), ([], "123", "123", 1), (["--seed", "2"], "2", "2", 1)],
)
def test_congestion_retries_unless_seed_is_fixed(
    build, tmp_path, monkeypatch, options, congested_seeds, expected_seeds, status
):
    build()
    seeds = []

    def run_congested_step(title, command, directory, log):
        if "--seed" in command:
            seeds.append(command[command.index("--seed") + 1])
            if seeds[-1] in congested_seeds:
                raise CongestionError("too congested")
        run_step(title, command, directory, log)

    monkeypatch.setattr(flow, "run_step", run_congested_step)
    assert main(["build", "--board", "colorlight-i5", *options]) == status
    assert seeds == list(expected_seeds)
    report = BuildReport.read(tmp_path / "build/colorlight-i5/report.json")
    assert (report.seed, bool(report.bitstream)) == (int(expected_seeds[-1]), not status)


@pytest.mark.parametrize(
    "fmax, expected_seed, status", [([49.9, 50], 2, 0), ([46, 46, 49], 3, 1), ([44], 1, 1), ([50], 1, 0)]
)
def test_only_timing_near_miss_retries(build, fake_tool, tmp_path, monkeypatch, fmax, expected_seed, status):
    build()

    def run_step_with_seed_fmax(title, command, directory, log):
        if "--seed" in command:
            achieved = fmax[int(command[command.index("--seed") + 1]) - 1]
            clocks = {"sys": {"achieved": achieved, "constraint": 50}}
            fake_tool("nextpnr-ecp5", {"timing.json": {"fmax": clocks, "critical_paths": []}})
        run_step(title, command, directory, log)

    monkeypatch.setattr(flow, "run_step", run_step_with_seed_fmax)
    assert main(["build", "--board", "colorlight-i5"]) == status
    report = BuildReport.read(tmp_path / "build/colorlight-i5/report.json")
    assert (report.seed, report.fmax_mhz, bool(report.bitstream)) == (expected_seed, fmax[-1], not status)


def test_survey_continues_after_failure(build, tmp_path, capsys, monkeypatch):
    build()
    monkeypatch.setattr(survey, "BOARDS", ["ulx3s", "orangecrab", "colorlight-i5"])
    # The fake nextpnr reports a 50 MHz clock, which the OrangeCrab does not have.
    assert survey.main(tmp_path / "survey") == 1
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("| `")]
    assert [row[1:3] for row in rows[:3]] == [["on", "sm2+sm3+sm4+ascon"], ["on", "none"], ["off", "none"]]
    assert rows[3][:3] == ["| `ulx3s` 45F", "on", "none"]
    assert [row[-1] for row in rows] == 4 * ["55.55 |"] + 2 * ["- |"] + 2 * ["55.55 |"]


def test_arty_is_synthesised_but_not_routed(build, fake_tool, tmp_path, capsys):
    fake_tool("yosys", {"liteseal.json": create_netlist(0, RING_LENGTHS, XILINX7)})
    assert main(["build", "--board", "arty", "--toolchain", "openxc7"]) == 0
    stdout_text = capsys.readouterr().out
    assert "158 LUT6, 32 flip-flops" in stdout_text and "not routed: with openxc7 installed" in stdout_text
    report = BuildReport.read(tmp_path / "build/arty/report.json")
    assert (report.timing_met, report.bitstream) == (None, None)
    assert main(["load"]) == 2


def test_tang_nano_uses_gowin_tools_and_bitstream(build, fake_tool, tmp_path):
    clocks = {"sys": {"achieved": 50, "constraint": 27}}
    fake_tool("yosys", {"liteseal.json": create_netlist(0, RING_LENGTHS, GOWIN)})
    fake_tool("nextpnr-himbaechel", {"timing.json": {"fmax": clocks, "critical_paths": []}})
    fake_tool("gowin_pack", {"liteseal.fs": "bits"})
    arguments = fake_tool("openFPGALoader", {})
    assert main(["build", "--board", "tang-nano-20k"]) == 0 and main(["load"]) == 0
    assert arguments()[-1] == str(tmp_path / "build/tang-nano-20k/liteseal.fs")


def test_load_without_build_prints_hint(fake_tool, capsys):
    fake_tool("openFPGALoader", {})
    assert main(["load", "--board", "ulx3s"]) == 2
    assert "run `liteseal build --board ulx3s` first" in capsys.readouterr().err


def test_tool_crash_reports_signal(tmp_path):
    with pytest.raises(LiteSealError, match="sh ended by a signal: Killed"):
        run_step("routing", ["sh", "-c", "kill -KILL $$"], tmp_path, tmp_path / "log")


def test_progress_is_parsed_from_logs():
    assert parse_progress(["4.12. Executing ABC9 pass.", "noise"]) == "pass ABC9"
    router = "Info:      12000 |      733      11266 |   91   909 |     21877|       0.31       4.20|"
    assert parse_progress(["Info: Packing IOs..", router]) == "routing, 21877 arcs left"


def test_stall_is_detected_only_without_progress():
    detector = StallDetector()
    assert not detector.has_stalled(["Info: Packing IOs.."], 5 * STALL_TIMEOUT_SECONDS)
    steps = [(6, 90_000), (8, 78_000), (8.9, 77_900), (9.1, 77_800)]
    stalled = [
        detector.has_stalled(
            [f"Info:  1000 |  1  2 |  3  4 |  {arcs}|  0.3  4.2|"], time * STALL_TIMEOUT_SECONDS
        )
        for time, arcs in steps
    ]
    assert stalled == [False, False, False, True]
