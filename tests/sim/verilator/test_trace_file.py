"""The waveform's replacement rules, with synthetic FST files."""

import struct

import pytest

from liteseal.sim.verilator.trace_file import stage_trace
from liteseal.support.errors import InputError
from liteseal.support.outputs.policy import DEFAULT_POLICY


def create_fst(values):
    """Returns a header block, a block of `values`, and a hierarchy block."""
    blocks = [(0, bytes(321)), (8, values), (6, b"hierarchy")]
    return b"".join(struct.pack(">BQ", kind, 8 + len(data)) + data for kind, data in blocks)


def write_trace(path, content, interrupt=None):
    with stage_trace(path, DEFAULT_POLICY) as temporary_path:
        temporary_path.write_bytes(content)
        if interrupt:
            raise interrupt


@pytest.mark.parametrize("missing_bytes", [1, 18, 20])
def test_truncated_waveform_keeps_earlier_one(tmp_path, missing_bytes):
    path = tmp_path / "run.fst"
    write_trace(path, create_fst(b"old"))
    with pytest.raises(InputError, match=r"run\.fst: the waveform is truncated"):
        write_trace(path, create_fst(b"new")[:-missing_bytes])
    assert path.read_bytes() == create_fst(b"old")


def test_only_ctrl_c_replaces_earlier_waveform(tmp_path):
    path = tmp_path / "run.fst"
    for interrupt, values, expected in [
        (SystemExit, b"1", b"1"),
        (SystemExit, b"2", b"1"),
        (KeyboardInterrupt, b"3", b"3"),
    ]:
        with pytest.raises(interrupt):
            write_trace(path, create_fst(values), interrupt)
        assert path.read_bytes() == create_fst(expected)
