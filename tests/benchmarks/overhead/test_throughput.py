import pytest

from liteseal.benchmarks.overhead import throughput
from liteseal.benchmarks.overhead.throughput import DESIGNS


@pytest.mark.slow
@pytest.mark.usefixtures("in_process_jobs")
def test_four_lanes_take_eleven_cycles_for_four_blocks(monkeypatch):
    # Each other design would need a separate Verilator build.
    monkeypatch.setattr(throughput, "DESIGNS", [DESIGNS[2]])
    data = throughput.measure_throughput()
    cycles = dict(zip(data.blocks, data.designs[0].cycles, strict=True))
    assert cycles[100] - cycles[20] == 80 // 4 * 11
    # One lane cannot take less than eleven cycles a block.
    assert 3 * cycles[100] <= 11 * 100
    (table,) = throughput.build_tables(data)
    assert table.rows[0][3:5] == [cycles[100], 12800 / cycles[100]]
    assert throughput.plot_cycles(data).startswith("<svg")
