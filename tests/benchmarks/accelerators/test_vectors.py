import json
import re
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from liteseal.benchmarks.accelerators import sm4, vectors
from liteseal.benchmarks.accelerators.parts import Target
from liteseal.cli import main
from liteseal.sim.jobs.runner import Runner
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError, LiteSealError
from tests import vectors as public_vectors

CORES = ["sm3", "sm4", "ascon"]
KEY = "0123456789abcdeffedcba9876543210"
ECB = {
    "name": "example",
    "key": KEY,
    "padding": "none",
    "plaintext": KEY,
    "ciphertext": "681edf34d206965e86b3e94f536e4246",
}
AEAD = {
    "key": KEY,
    "nonce": KEY,
    "aad": "",
    "plaintext": None,
    "ciphertext": "00",
    "tag": KEY,
    "valid": False,
}


def write_vector_file(directory, name, *cases):
    (directory / name).write_text(
        "".join(f"{case if isinstance(case, str) else json.dumps(case)}\n" for case in cases)
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(tmp_path, encoding, line_ending):
    hand_formatted = ECB | {"key": "01 23 45 67 89 AB CD EF FE DC BA 98 76 54 32 10", "comment": "一"}
    text = line_ending.join([json.dumps(ECB), " ", json.dumps(hand_formatted, ensure_ascii=False)])
    (tmp_path / "SM4-ECB (1).JSONL").write_bytes(text.encode(encoding))
    (file,) = vectors.read_vectors(tmp_path, CORES)
    assert list(file.cases) == [1, 3]
    assert file.cases[1] == file.cases[3]
    assert file.cases[1].key.hex() == KEY


@pytest.mark.parametrize(
    ("name", "case", "message"),
    [
        ("sm4-ecb", "{", "not a JSON object"),
        ("sm4-ecb", "[]", "not a JSON object"),
        ("sm4-ecb", ECB | {"key": KEY[2:]}, "key is too short: it needs 16 bytes"),
        ("sm4-ecb", ECB | {"key": KEY + "00"}, "key is too long: the limit is 16 bytes"),
        ("sm4-ecb", ECB | {"plaintext": "abc"}, "plaintext is not an even number of hex digits"),
        ("sm4-ecb", ECB | {"plaintext": 5}, "plaintext is not a string"),
        ("sm4-ecb", ECB | {"padding": "zero"}, "padding: input should be 'none' or 'pkcs7'"),
        ("sm4-cbc", ECB, "the field 'iv' is missing"),
        ("ascon-aead128", AEAD | {"valid": True}, "a valid case needs a plaintext"),
    ],
)
def test_invalid_line_reports_location(tmp_path, name, case, message):
    write_vector_file(tmp_path, f"{name}.jsonl", "", case)
    with pytest.raises(InputError, match=re.escape(f"{name}.jsonl, line 2: {message}")):
        vectors.read_vectors(tmp_path, CORES)


@pytest.mark.usefixtures("in_process_jobs")
def test_unreadable_file_is_isolated(tmp_path, monkeypatch):
    write_vector_file(tmp_path, "sm4-ecb.jsonl", ECB)
    write_vector_file(tmp_path, "sm4-cbc.jsonl", "{")
    (tmp_path / "sm3.jsonl").mkdir()
    monkeypatch.setattr(
        vectors, "_run_vector_file", lambda file, _target: vectors.VectorSummary(passed=len(file.cases))
    )
    summaries = vectors.run_vectors(
        vectors.read_vectors(tmp_path, CORES), Target(SoCConfig()), Runner(jobs=1)
    )
    assert summaries["sm4-ecb.jsonl"].passed == 1
    assert "line 1: not a JSON object" in str(summaries["sm4-cbc.jsonl"].error)
    assert "Is a directory" in str(summaries["sm3.jsonl"].error)


def test_oversized_file_is_rejected(tmp_path):
    with (tmp_path / "sm3.jsonl").open("wb") as file:
        file.truncate(1 << 32)
    with pytest.raises(InputError, match="larger than the limit of 16M"):
        vectors.read_vectors(tmp_path, CORES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "sm5"], "no core 'sm5'"),
        (["--only", ","], "--only names no core"),
        (["--only", "sm3", "--accelerators", "sm4"], "leaves that core out"),
        (["--accelerators", "none"], "--accelerators names no core"),
        (["--long"], "--long needs --vectors"),
        (["--sim", "renode"], "--sim renode needs --vectors"),
        (["--vectors", "nowhere"], "no such file or directory"),
        (["--vectors", "."], "no case to run"),
    ],
)
def test_invalid_options(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert main(["cores", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("in_process_jobs")
def test_run_error_is_isolated(tmp_path, monkeypatch, capsys):
    def check_cases(_target, cases):
        if cases[0].name == "fatal":
            raise LiteSealError("the simulator crashed")
        return [True]

    monkeypatch.setitem(sm4.VECTORS, "sm4-ecb", replace(sm4.VECTORS["sm4-ecb"], check=check_cases))
    command = ["cores", "--vectors", str(tmp_path), "--out", str(tmp_path)]
    for name in ("sm4-ecb.jsonl", "sm4-ecb-more.jsonl"):
        write_vector_file(tmp_path, name, ECB | {"name": "fatal"})
    assert main(command) == 1
    assert capsys.readouterr().err == "error: the simulator crashed\n"

    write_vector_file(tmp_path, "sm4-ecb-more.jsonl", ECB)
    assert main(command) == 1
    assert "error: sm4-ecb.jsonl: the simulator crashed" in capsys.readouterr().err
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["vectors"] == {
        "sm4-ecb.jsonl": {"passed": 0, "failed": 1, "skipped": 0},
        "sm4-ecb-more.jsonl": {"passed": 1, "failed": 0, "skipped": 0},
    }
    assert results["errors"] == {"sm4-ecb.jsonl": "the simulator crashed"}


@pytest.mark.slow
def test_passed_failed_and_skipped_counts(tmp_path, cli):
    write_vector_file(tmp_path, "sm4-ecb.jsonl", ECB, ECB | {"name": "<b>wrong</b>", "ciphertext": KEY})
    write_vector_file(
        tmp_path, "sm4-iterated.jsonl", ECB | {"iterations": 1}, ECB | {"iterations": 1_000_000}
    )
    write_vector_file(tmp_path, "ascon-aead128.jsonl", AEAD, AEAD | {"valid": True, "plaintext": "00"})
    write_vector_file(tmp_path, "aes128-ecb.jsonl", ECB)
    write_vector_file(tmp_path, "sm3.jsonl", "left out by --only")
    assert cli("cores", "--vectors", ".", "--only", "SM4, ascon", "--out", "out", "--jobs", 1).returncode == 1

    results = json.loads((tmp_path / "out" / "results.json").read_text())
    assert results["vectors"] == {
        "aes128-ecb.jsonl": {"passed": 0, "failed": 0, "skipped": 1},
        "ascon-aead128.jsonl": {"passed": 1, "failed": 1, "skipped": 0},
        "sm4-ecb.jsonl": {"passed": 1, "failed": 1, "skipped": 0},
        "sm4-iterated.jsonl": {"passed": 1, "failed": 0, "skipped": 1},
    }
    assert results["failures"] == {"ascon-aead128.jsonl": ["line 2"], "sm4-ecb.jsonl": ["<b>wrong</b>"]}
    assert "&lt;b&gt;wrong" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.slow
def test_long_case_needs_long_option(tmp_path, capsys):
    iterations, block = 10_001, bytes.fromhex(KEY)
    encryptor = Cipher(algorithms.SM4(block), modes.ECB()).encryptor()
    for _ in range(iterations):
        block = encryptor.update(block)
    write_vector_file(
        tmp_path, "sm4-iterated.jsonl", ECB | {"iterations": iterations, "ciphertext": block.hex()}
    )
    command = ["cores", "--vectors", str(tmp_path / "sm4-iterated.jsonl"), "--out", str(tmp_path)]

    assert main(command) == 0
    assert "--long runs the rest" in capsys.readouterr().out
    assert main([*command, "--long"]) == 0
    summaries = json.loads((tmp_path / "results.json").read_text())["vectors"]
    assert summaries == {"sm4-iterated.jsonl": {"passed": 1, "failed": 0, "skipped": 0}}


@pytest.mark.slow
def test_software_backends(tmp_path):
    write_vector_file(tmp_path, "sm4-ecb.jsonl", ECB, ECB | {"ciphertext": KEY})
    assert main(["cores", "--vectors", str(tmp_path), "--software", "--out", str(tmp_path)]) == 1
    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["backend"], results["vectors"]["sm4-ecb.jsonl"]["passed"]) == ("software", 1)


@pytest.mark.slow
def test_public_vectors():
    """Runs every 23rd case of Ascon's large files, which covers every length of the 33 by 33 grid."""
    files = [
        vectors.VectorFile(
            file.name, file.format, dict(list(file.cases.items())[:: 23 if file.cases.get(99) else 1])
        )
        for file in vectors.read_vectors(public_vectors.get_vector_directory(), CORES)
        if file.format
    ]
    summaries = vectors.run_vectors(files, Target(SoCConfig()), Runner(jobs=1, quiet=True))
    assert len(summaries) >= 12
    assert [name for name, summary in summaries.items() if summary.failed or not summary.passed] == [
        "sm4-iterated.jsonl"
    ]
    assert not summaries["sm4-iterated.jsonl"].failed
