import subprocess

import pytest

from liteseal.benchmarks import workloads
from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.support.tools import HOST_CXX

STRICT = ("-Wall", "-Wextra", "-Werror")


@pytest.mark.parametrize("name", workloads.NAMES)
def test_host_build_matches_reference(name, tmp_path):
    path, flags = workloads.get_source(name)
    checks = [*STRICT, "-fsanitize=undefined", "-fno-sanitize-recover"]
    program = tmp_path / name
    subprocess.run([HOST_CXX.require(), "-xc", *checks, *flags, path, "-lm", "-o", program], check=True)

    outputs = set()
    for size, seed in [*((size, 1) for size in workloads.SIZES), ("tiny", 2), ("small", 3)]:
        case = workloads.generate_case(name, size, seed)
        for file, content in case.files.items():
            (tmp_path / file).write_bytes(content)
        process = subprocess.run([program, *map(str, case.args)], cwd=tmp_path, capture_output=True)
        written = {file: (tmp_path / file).read_bytes() for file in case.expected.files}
        assert case.expected.find_mismatch(process.returncode, process.stdout, written) is None
        assert workloads.generate_case(name, "tiny", 4).expected.find_mismatch(
            process.returncode, process.stdout, written
        )
        outputs.add((process.stdout, *written.values()))
    assert len(outputs) == 5


@pytest.mark.slow
@pytest.mark.parametrize("name", workloads.NAMES)
def test_cross_compiles_without_warnings(name):
    path, flags = workloads.get_source(name)
    assert compile_program([path], [*STRICT, *flags]).read_bytes().startswith(b"\x7fELF")
