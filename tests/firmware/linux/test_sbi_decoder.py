"""Fuzzes the SBI's emulation of misaligned accesses on the host, with sanitizers."""

import os
from pathlib import Path

from liteseal.firmware.toolchain.library import build_headers
from liteseal.support import tools
from liteseal.support.host_compiler import HOST_C_FLAGS
from tests.firmware.sm2.host import SANITIZER_FLAGS

ITERATION_COUNT = 200_000


def test_fuzz_misaligned_access_decoder(tmp_path):
    source, program = Path(__file__).with_name("fuzz_decoder.c"), tmp_path / "fuzz_decoder"
    includes = ["-idirafter", build_headers()]
    tools.run_command(["gcc", *HOST_C_FLAGS, *SANITIZER_FLAGS, *includes, source, "-o", program])
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    emulated_count = int(tools.run_command([program, str(ITERATION_COUNT)], env=environment).stdout)
    assert ITERATION_COUNT // 20 < emulated_count < ITERATION_COUNT // 2
