import sys
from pathlib import Path

import pytest

from liteseal.support import tools

ONE_TEST_PER_SIMULATOR = (
    "tests/cores/aes/test_sbox.py",
    "tests/cores/sm3/test_core.py::test_standard_example",
)


@pytest.mark.slow
def test_waveforms_option_records_both_simulators(tmp_path):
    command = [sys.executable, "-m", "pytest", f"--waveforms={tmp_path / 'a b'}", *ONE_TEST_PER_SIMULATOR]
    tools.run_command(command, cwd=Path(__file__).parent.parent)

    vcd = next(tmp_path.glob("a b/cores-aes-test_sbox-*.vcd")).read_text()
    assert "$var wire" in vcd and "$enddefinitions" in vcd
    (fst,) = tmp_path.glob("a b/cores-sm3-test_core-test_standard_example*-1.fst")
    # The FST header holds the end time, here in clock edges. One SM3 block takes over 64 cycles.
    assert int.from_bytes(fst.read_bytes()[17:25], "big") > 2 * 64
