"""No command changes a file that LiteSeal did not write."""

import json
import stat
from pathlib import Path

import pytest

from liteseal import cli
from liteseal.attacks import report as attack_report
from liteseal.attacks.faults import report as fault_report
from liteseal.attacks.schemes import report as scheme_report
from liteseal.benchmarks.accelerators import report as accelerator_report
from liteseal.benchmarks.linux import report as linux_report
from liteseal.benchmarks.overhead import report as overhead_report
from liteseal.benchmarks.overhead.study import Study
from liteseal.benchmarks.sim_speed import report as speed_report
from liteseal.benchmarks.sweeps import sweep
from liteseal.sim.verilator.profiler import files as profile_report
from liteseal.soc.config import ACCELERATORS
from liteseal.support.outputs.manifest import MANIFEST_FILE
from tests.released.surface import PASS_THROUGH_COMMANDS, get_parser

STORED_DIRECTORY = Path(__file__).parent.parent / "released" / "stored"
LAYOUTS = [
    overhead_report.get_layout(
        Study(sweep({"cache": "4K,8K"}), stock=True, profile=True),
        has_seeds=True,
        has_loops=True,
        has_throughput=True,
    ),
    attack_report.get_layout(has_scenarios=True, has_passive=True, has_campaign=True),
    accelerator_report.get_layout(ACCELERATORS),
    accelerator_report.VECTOR_LAYOUT,
    *(module.LAYOUT for module in (fault_report, scheme_report, linux_report, speed_report, profile_report)),
]
FILE_NAMES = {
    *(name for layout in LAYOUTS for name in layout.list_file_names()),
    *("outputs/p/stdout", "outputs/p/stderr", "outputs/crc32/files/x", "circumstances.tex", "values.tex"),
    *("dram.bin", "lines.json", "stats.json", "spoofing.fst", "injection-0.toml", "p.bin", "linux.elf"),
    *("found.toml", "found.files/p/program/p", "top.v", "top_tb.v", "liteseal.resc", "program.elf"),
    *("report.json", "csr.json", "litex.log", "liteseal.bit", "gateware/liteseal.v"),
}
# Each writes to the directory `out`.
COMMAND_LINES = [
    "attack spoofing --out out",
    "attack spoofing --trace out/spoofing.fst",
    "attack --campaign 1 --seed 1 --export 0 --out out",
    "bench --size tiny --only crc32 --out out",
    "bench --linux --out out",
    "bench . --write-suite out/found.toml",
    "build --board ulx3s --until verilog --out out",
    "compare stats.json stats.json --out out",
    "cores --out out",
    "export sm3 --name top --out out",
    "faults --out out",
    "image p.c --out out/p.bin",
    "linux --out out/linux.elf",
    "linux --dump out",
    "linux --stats out/stats.json",
    "netlist --out out",
    "run p.c --dump out",
    "run p.c --profile out",
    "run p.c --stats out/stats.json",
    "run p.c --trace out/spoofing.fst",
    "run p.c --sim renode --out out",
    "run --flash p.c --stats out/stats.json",
    "schemes --out out",
    "speed --out out",
]


@pytest.fixture(autouse=True)
def create_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.c").write_text('#include <stdio.h>\nint main(void) { return puts("hello") < 0; }\n')
    Path("stats.json").write_bytes((STORED_DIRECTORY / "stats.json").read_bytes())


def create_user_files(names):
    for name in names:
        Path("out", name).parent.mkdir(parents=True, exist_ok=True)
        Path("out", name).write_text(f"the user's {name}\n")


def read_files(directory="."):
    return {
        str(path.relative_to(directory)): path.read_bytes()
        for path in Path(directory).rglob("*")
        if path.is_file()
    }


def assert_rejected(command_line, message, capsys):
    files = read_files()
    capsys.readouterr()
    assert cli.main(command_line.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ") and message in line
    assert read_files() == files


@pytest.mark.parametrize("command_line", COMMAND_LINES)
def test_user_files_of_every_output_name_are_unchanged(command_line, capsys):
    create_user_files(FILE_NAMES)
    assert_rejected(command_line, "--force", capsys)


def test_every_command_with_outputs_has_force():
    commands = {
        command: {flag for action in get_parser(command)._actions for flag in action.option_strings}
        for command in cli.COMMANDS.keys() - {*PASS_THROUGH_COMMANDS}
    }
    # `load` only reads its --out.
    writers = {command for command, flags in commands.items() if "--out" in flags} - {"load"}
    assert writers == {command for command, flags in commands.items() if "--force" in flags}
    assert writers >= {command_line.split()[0] for command_line in COMMAND_LINES}


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("bench . --write-suite p.c --force", "p.c: it is a source file"),
        ("image p.c --out other.pem --force", "other.pem: it is a key"),
        ("image p.c --out link --force", "link: it is one of the inputs"),
        ("image p.c --file stats.json --out stats.json --force", "stats.json: it is one of the inputs"),
        ("run p.c --stats stats.json -- stats.json", "stats.json: it is one of the inputs"),
        ("run p.c --stats same --trace same", "both name same"),
        ("run p.c --force", "--force needs"),
        ("compare results.json results.json --out . --force", "results.json: it is one of the inputs"),
    ],
)
def test_inputs_sources_and_keys_are_never_replaced(command_line, message, capsys):
    Path("other.pem").write_text("-----BEGIN PRIVATE KEY-----\n")
    Path("link").hardlink_to("p.c")
    Path("results.json").write_bytes(Path("stats.json").read_bytes())
    assert_rejected(command_line, message, capsys)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command_line",
    [
        "attack spoofing --seed 1 --out out",
        "attack --campaign 1 p.c --seed 1 --export 0 --out out",
        "bench p.c --out out",
        "bench p --write-suite out/found.toml",
        "compare stats.json stats.json --out out",
        "export sm3 --out out",
        "run p.c --dump out --profile out",
    ],
)
def test_directory_is_rewritten_unless_edited(command_line, capsys):
    """The manifest is also deleted once, which leaves the directory as an earlier release wrote it."""
    Path("p").mkdir()
    Path("p/p.c").write_bytes(Path("p.c").read_bytes())
    user_names = ["paper.pdf", "data.svg", "thesis.tex", "outputs/p/notes", "outputs/mine/stdout"]
    create_user_files(user_names)
    user_files = read_files("out")
    assert cli.main(command_line.split()) == 0
    written_names = read_files("out").keys() - {*user_names, MANIFEST_FILE}
    Path("out", MANIFEST_FILE).unlink()
    # Those releases wrote a CSV only for `bench`.
    for path in () if command_line.startswith("bench") else Path("out").glob("*.csv"):
        path.unlink()
    assert cli.main(command_line.split()) == 0
    assert read_files("out").items() >= user_files.items()

    create_user_files(written_names)
    assert_rejected(command_line, "edited since LiteSeal wrote it", capsys)
    assert cli.main([*command_line.split(), "--force"]) == 0
    assert {name for name, content in read_files("out").items() if content.startswith(b"the user's")} == {
        *user_names
    }


@pytest.mark.slow
def test_named_outputs_replace_their_own_kind_and_key_is_private(capsys):
    for _ in range(2):
        assert cli.main(["run", "p.c", "--stats", "stats.json", "--dump", "dump"]) == 0
        assert cli.main(["image", "p.c"]) == 0
        assert cli.main(["image", "p.c", "--flash"]) == 0
    assert json.loads(Path("stats.json").read_text())["kind"] == "stats"
    assert stat.S_IMODE(Path("dump/lines.json").stat().st_mode) == 0o600
    assert_rejected("run p.c --stats p.bin", "is not a file of --stats", capsys)
    assert_rejected("image p.c --out stats.json", "is not an image", capsys)
