import json

import pytest


@pytest.mark.slow
def test_stronger_schemes_stop_more_attacks(cli, tmp_path):
    process = cli(
        "schemes", "--size", "tiny", "--only", "crc32,spoofing,replay-dram", "--no-area", "--out", "out"
    )
    assert process.returncode == 0, process.stderr
    schemes = json.loads((tmp_path / "out/results.json").read_text())["schemes"]
    assert {scheme["scheme"]: list(scheme["attacks"].values()) for scheme in schemes} == {
        "unprotected": ["corrupted", "corrupted"],
        "encrypted": ["corrupted", "corrupted"],
        "authenticated": ["detected", "corrupted"],
        "sealed": ["detected", "detected"],
    }
    onchip = [sum(scheme["onchip_bytes"].values()) for scheme in schemes]
    assert onchip == sorted(set(onchip))
    assert f"{schemes[-1]['mean_overhead_percent']:.2f}%" in process.stdout.decode()
    assert "Attack replay-dram" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--scheme", "sealed,xts"], "must be one of sealed"),
        (["--only", "spofing"], "did you mean 'spoofing'"),
    ],
)
def test_unknown_name_is_rejected(cli, arguments, message):
    process = cli("schemes", *arguments)
    assert process.returncode == 2 and message in process.stderr.decode()
