import pytest

from liteseal.sim.soak.bench import MemoryBench
from liteseal.sim.soak.campaign import CAMPAIGN_DESIGNS
from tests.cores.memory.helpers import TINY


@pytest.fixture(scope="session")
def _tiny_bench():
    return MemoryBench(TINY)


@pytest.fixture(scope="session")
def _shared_ecc_bench():
    return MemoryBench(CAMPAIGN_DESIGNS[True])


def reset_bench(bench):
    bench.dram[:] = bytes(len(bench.dram))
    bench.state.stall_percent, bench.state.latency = 0, 6
    bench.restart()
    bench.set_dram_logging(False)
    bench.drain_sealed_nonces()
    return bench


@pytest.fixture
def bench(_tiny_bench):
    """The tiny protected design, just reset, with a DRAM that is all zeros and never stalls."""
    return reset_bench(_tiny_bench)


@pytest.fixture
def ecc_bench(_shared_ecc_bench):
    """Like `bench`, with correction and with the scrubber disabled."""
    _shared_ecc_bench.set(_shared_ecc_bench.path.pace.interval, 0)
    return reset_bench(_shared_ecc_bench)
