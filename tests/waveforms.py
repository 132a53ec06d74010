"""`pytest --waveforms DIR`: writes a waveform to DIR for every simulated core, named after the test.

Tests need no code for this. Amaranth's simulator writes a VCD file, and a `CoreModel` an FST file.
"""

import itertools
import re

import pytest
from amaranth.sim import Simulator

from liteseal.sim.core_model import CoreModel


class WaveformPlugin:
    def __init__(self, directory):
        directory.mkdir(parents=True, exist_ok=True)
        self._directory, self._patches = directory, pytest.MonkeyPatch()
        run, construct = Simulator.run, CoreModel.__init__

        def run_recorded(simulator):
            with simulator.write_vcd(str(self._get_next_path("vcd"))):
                run(simulator)

        def construct_recorded(model, core, **options):
            construct(model, core, **{"waveform": self._get_next_path("fst")} | options)

        self._patches.setattr(Simulator, "run", run_recorded)
        self._patches.setattr(CoreModel, "__init__", construct_recorded)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item):
        self._test_name = re.sub(
            r"[^\w.]+", "-", item.nodeid.removeprefix("tests/").replace(".py::", "-")
        ).strip("-")
        self._file_counter = itertools.count(1)

    def pytest_unconfigure(self):
        self._patches.undo()

    def _get_next_path(self, suffix):
        return self._directory / f"{self._test_name[:200]}-{next(self._file_counter)}.{suffix}"
