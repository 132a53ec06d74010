"""Parsing of hand-written scenario files, and the error messages for invalid ones."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from liteseal.attacks.lab import get_changed_options, prepare_cases
from liteseal.attacks.scenario import (
    MAX_FILE_BYTES,
    MAX_STEPS,
    VICTIMS_DIRECTORY,
    find_scenario,
    list_scenarios,
    read_scenario,
)
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError
from tests.attacks.helpers import make_step

HEADER = f"format = 1\nname = 'a test'\nprogram = '{VICTIMS_DIRECTORY / 'bank.c'}'\nexpect = 'detected'\n"
RECORD = "\n[[step]]\nat = { mark = 1 }\ndo = 'record'\ntarget = 'rich_balance'\n"
SPOOF = "\n[[step]]\nat = { mark = 2 }\ndo = 'spoof'\ntarget = 'balance'\nxor = 'de ad'\n"


def write_scenario(directory, text, encoding="utf-8"):
    path = directory / "typed.toml"
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (HEADER + SPOOF, "utf-8-sig"),
        ((HEADER + SPOOF).replace("\n", "\r\n"), "utf-8"),
        ((HEADER + SPOOF).replace("'spoof'", "'Spoof'").replace("'detected'", "'DETECTED'"), "utf-8"),
        ((HEADER + SPOOF).replace("'balance'", "' balance '").rstrip(), "utf-8"),
        ((HEADER + SPOOF).replace("format = 1", "format = '1'").replace("mark = 2", "mark = '2'"), "utf-8"),
    ],
)
def test_encoding_and_formatting_variants(tmp_path, text, encoding):
    clean = read_scenario(write_scenario(tmp_path, HEADER + SPOOF)).value
    assert read_scenario(write_scenario(tmp_path, text, encoding)).value == clean


@given(
    st.binary(min_size=1, max_size=40),
    st.sampled_from(["", " ", ":", ", ", " 0x"]),
    st.booleans(),
    st.booleans(),
)
def test_hex_formats(pattern, separator, prefixed, upper):
    text = "0x" * prefixed + separator.join(f"{byte:02x}" for byte in pattern)
    assert make_step(1, "spoof", "x", xor=text.upper() if upper else text).xor == pattern


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("'balance'", "'balanse'", "no symbol 'balanse'.*'balance'"),
        ("'balance'", "'balance+'", "invalid target"),
        ("'balance'", "0x10000000", "0x10000000 is outside protected memory"),
        ("'balance'", "'balance+0x2000000'", "outside protected memory"),
        ("'balance'", "'balance'\nlength = '32M'", "reaches outside protected memory"),
        ("'balance'", "'balance'\nlength = 0", "length"),
        ("target", "targt", "unknown key 'targt'.*'target'"),
        ("'spoof'", "'spoff'", "'spoff'.*'spoof'"),
        ("mark", "mrak", "unknown key 'mrak'"),
        ("mark = 2", "mark = 2, cycle = 5", "exactly one of"),
        ("mark = 2", "mark = 2, nth = 0", "nth"),
        ("mark = 2", "mark = true", "mark must be a whole number"),
        ("mark = 2", "cycle = '-1'", "cycle must be a whole number"),
        ("mark = 2", "read = 'nothing_at_all'", "no symbol"),
        ("'de ad'", "'dea'", "two digits"),
        ("'de ad'", "'xyz'", "not hex"),
        ("'de ad'", "255", "in quotes"),
        ("xor = 'de ad'", "", "spoof needs the key 'xor'"),
        ("'de ad'", "'01'\nparts = ['tags']", "'tags'.*'tag'"),
        ("'spoof'", "'drop'", "drop takes no key 'xor'"),
        ("'spoof'\ntarget = 'balance'\nxor = 'de ad'", "'replay'\ntarget = 'balance'", "no record"),
    ],
)
def test_step_error_names_file_and_cause(tmp_path, old, new, cause):
    path = write_scenario(tmp_path, HEADER + RECORD + SPOOF.replace(old, new))
    with pytest.raises(InputError, match=rf"typed\.toml, line \d+, step 2: .*{cause}"):
        prepare_cases([path], {})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("bank.c", "absent.c", "program: there is no file"),
        ("name = 'a test'", r'stdin = "src\bank.c"', "made a control character"),
        ("format = 1", "format = 2", "format"),
        ("'detected'", "'caught'", "expect"),
        ("name = 'a test'", "stdin = 'absent.txt'", "stdin: there is no file"),
        ("name = 'a test'", "soc = { cache = '3K' }", "invalid --cache 3K"),
    ],
)
def test_header_error_names_file_and_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=rf"typed\.toml, line \d: .*{cause}"):
        prepare_cases([write_scenario(tmp_path, HEADER.replace(old, new) + SPOOF)], {})


def test_size_limits(tmp_path):
    assert len(read_scenario(write_scenario(tmp_path, HEADER + SPOOF * MAX_STEPS)).value.steps) == MAX_STEPS
    with pytest.raises(InputError, match=f"limit is 1 to {MAX_STEPS}"):
        read_scenario(write_scenario(tmp_path, HEADER + SPOOF * (MAX_STEPS + 1)))
    with pytest.raises(InputError, match="limit of 256K"):
        read_scenario(write_scenario(tmp_path, HEADER + SPOOF + "#" * MAX_FILE_BYTES))
    with pytest.raises(InputError, match="records take more than the limit"):
        prepare_cases([write_scenario(tmp_path, HEADER + RECORD.replace("rich_balance", "*") * 9)], {})


def test_command_line_overrides_scenario_soc(tmp_path):
    path = write_scenario(tmp_path, HEADER + "soc = { cache = '2K', tag_bits = 96 }\n" + SPOOF)
    config = prepare_cases([path], {"tag-bits": "64"})[0].config
    assert (config.cache_bytes, config.tag_bits) == (2048, 64)


def test_scenario_soc_overrides_base_defaults(tmp_path):
    base = SoCConfig(lanes=2, clock_hz=75_000_000)
    path = write_scenario(tmp_path, HEADER + "soc = { cache = '2K', lanes = 1 }\n" + SPOOF)
    assert prepare_cases([path], get_changed_options(base), base)[0].config == base.replace(cache_bytes=2048)


def test_find_bundled_scenario():
    assert list(list_scenarios())[:3] == ["spoofing", "relocation", "replay"]
    assert find_scenario("replay") == list_scenarios()["replay"]
    with pytest.raises(InputError, match="did you mean 'replay'"):
        find_scenario("replai")


@pytest.mark.parametrize("name", list_scenarios())
def test_scenario_round_trip(name, tmp_path):
    edge_cases = {"args": ('"quoted" \\ é', "\x1b\x7f\n"), "soc": {"tag-bits": "64"}, "seed": 0}
    scenario = read_scenario(list_scenarios()[name]).value.model_copy(update=edge_cases)
    (tmp_path / "copy.toml").write_text(scenario.format_toml())
    assert read_scenario(tmp_path / "copy.toml").value == scenario
