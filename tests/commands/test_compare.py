import json
from pathlib import Path

import pytest

from liteseal.cli import main

STORED_DIRECTORY = Path(__file__).parent.parent / "released" / "stored"


@pytest.fixture(autouse=True)
def _working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_study(name, *runs, **changes):
    """Writes the first release's result file to `name`, with `runs` of (workload, overhead, tag cache)."""
    results = json.loads((STORED_DIRECTORY / "bench.json").read_text()) | changes
    template_run = results["runs"][0]
    results["runs"] = [
        template_run
        | {
            "workload": workload,
            "overhead_percent": percent,
            "cycles_off": 1000,
            "cycles_on": 1000 + 10 * percent,
        }
        | {"config": template_run["config"] | {"tag_cache_bytes": tag_cache}}
        for workload, percent, tag_cache in runs
    ]
    Path(name).mkdir()
    Path(name, "results.json").write_text(json.dumps(results), encoding="utf-8-sig")
    return name


def find_row(stdout_text, prefix):
    return (
        next(line for line in stdout_text.splitlines() if line.startswith(prefix))
        .removeprefix(prefix)
        .split()
    )


@pytest.mark.slow
def test_means_use_common_workloads_and_names_are_escaped(capsys):
    name = "<b>_&"
    a = write_study("a", ("x", 0, 8192), (name, 10, 8192), ("alone", 90, 8192))
    b = write_study("b", (name, 21, 0), ("x", 1, 0), window={"skip": 0, "instructions": 5})
    assert main(["compare", a, f"{b}/results.json"]) == 0
    stdout_text, stderr_text = capsys.readouterr()
    assert find_row(stdout_text, name) == [
        "10.00%",
        "21.00%",
        "+11.00",
        "1,100",
        "1,210",
        "+10.00%",
        "+0.00%",
    ]
    assert find_row(stdout_text, "Mean")[:3] == ["5.00%", "11.00%", "+6.00"]
    assert find_row(stdout_text, "config.tag_cache_bytes") == ["8,192", "0"]
    assert "only A has them: alone" in stderr_text
    assert "A measures whole runs, but B a window of the first 5 instructions" in stderr_text
    output_directory = Path("build/compare")
    assert name not in (output_directory / "report.html").read_text()
    assert r"\textless{}b\textgreater{}\_\&" in (output_directory / "overhead.tex").read_text()
    assert (output_directory / "overhead.pdf").is_file()


@pytest.mark.slow
def test_sweeps_are_paired_by_configuration(capsys):
    a = write_study("a", ("x", 8, 0), ("x", 4, 2048), ("x", 1, 8192), swept=["tag_cache_bytes"])
    b = write_study("b", ("x", 3, 8192), ("x", 7, 0), swept=["tag_cache_bytes"])
    assert main(["compare", a, b]) == 0
    stdout_text, stderr_text = capsys.readouterr()
    assert find_row(stdout_text, "tag-cache 0") == ["1", "8.00%", "7.00%", "-1.00"]
    assert find_row(stdout_text, "tag-cache 8K") == ["1", "1.00%", "3.00%", "+2.00"]
    assert "only A has them: tag-cache 2K" in stderr_text


@pytest.mark.parametrize("path", sorted(STORED_DIRECTORY.glob("*.json")), ids=lambda path: path.stem)
def test_first_release_results_are_comparable(path, capsys):
    assert main(["compare", str(path), str(path)]) == 0
    assert "values are the same" in capsys.readouterr().out


def test_other_results_are_compared_by_key(capsys):
    stats = json.loads((STORED_DIRECTORY / "stats.json").read_text())
    Path("later.json").write_text(json.dumps(stats | {"cycles": 2 * stats["cycles"], "skipped": 0}))
    assert main(["compare", str(STORED_DIRECTORY / "stats.json"), "later.json"]) == 0
    stdout_text = capsys.readouterr().out
    assert (find_row(stdout_text, "cycles")[-1], "instructions" in stdout_text) == ("+100.00%", False)


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({}, None),
        ({"skipped": 100}, "A measures whole runs, but B a window of all but the first 100 instructions"),
        ({"ending": "window", "instructions": 500}, "but B a window of the first 500 instructions"),
        ({"instructions": 10**9}, "the work differs"),
    ],
)
def test_different_windows_in_stats_print_warning(changes, warning, capsys):
    stats = json.loads((STORED_DIRECTORY / "stats.json").read_text())
    Path("later.json").write_text(json.dumps(stats | {"kind": "stats"} | changes))
    assert main(["compare", str(STORED_DIRECTORY / "stats.json"), "later.json"]) == 0
    warnings = json.loads(Path("build/compare/results.json").read_text())["warnings"]
    assert [warning in text for text in warnings] == ([True] if warning else [])
    assert capsys.readouterr().err.count("warning: ") == len(warnings)


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "1e999", "9" * 400])
def test_non_finite_number_is_rejected(number, capsys):
    text = (STORED_DIRECTORY / "stats.json").read_text()
    Path("a.json").write_text(text.replace('"cycles":', f'"extra": {number}, "cycles":'))
    assert main(["compare", "a.json", "a.json"]) == 2
    assert "which is not a finite number" in capsys.readouterr().err


def test_explicit_kind_takes_precedence_over_keys(capsys):
    stats = json.loads((STORED_DIRECTORY / "stats.json").read_text())
    Path("a.json").write_text(json.dumps(stats | {"kind": "stats", "swept": [], "runs": []}))
    Path("b.json").write_text(json.dumps(stats | {"kind": "profile"}))
    assert main(["compare", "a.json", "a.json"]) == 0
    assert main(["compare", "a.json", "b.json"]) == 2
    assert "their kinds are stats and profile" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["missing.json"], "missing.json: No such file"),
        (["."], "results.json: No such file"),
        ([str(STORED_DIRECTORY / "bench.csv")], "name the results.json beside it"),
        ([str(STORED_DIRECTORY / "suite.toml")], "is not JSON"),
        ([str(STORED_DIRECTORY / "stats.json")], "not results of the same command"),
        (["newer"], "has format 2"),
        (["damaged"], "seed: Input should be a valid integer"),
        (["other"], "no workload in common"),
        (["a", "--out", "a"], "whose report would be replaced"),
    ],
)
def test_invalid_input_prints_one_error(argv, message, capsys):
    run = ("x", 1, 0)
    (
        write_study("newer", run, format=2),
        write_study("damaged", run, seed="one"),
        write_study("other", ("y", 1, 0)),
    )
    assert main(["compare", write_study("a", run), *argv]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not Path("build").exists()
