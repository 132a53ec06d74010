"""The SM2 library with two backends: software on the host, and hardware on the simulated SoC."""

import pytest

from liteseal.benchmarks.accelerators import sm2_calls
from liteseal.benchmarks.accelerators.parts import Target
from liteseal.soc.config import SoCConfig
from tests.firmware.sm2 import host


class Library:
    def __init__(self, program, backend):
        self.program, self.backend = program, backend

    def __call__(self, *calls):
        """Run `calls`, each a name and its arguments. A suffix, as in `seal:sht`, overrides the backend."""
        qualified_calls = [
            ((*f"{name}:{self.backend}".split(":")[:2], *arguments)) for name, *arguments in calls
        ]
        return sm2_calls.execute_calls(self.program, qualified_calls)

    def get_outputs(self, *calls):
        responses = self(*calls)
        assert [response.status for response in responses] == [0] * len(calls)
        return [response.output for response in responses]


@pytest.fixture
def on_host():
    """A factory whose `entropy` argument is the script for entropy.c."""
    return lambda entropy="": Library(
        lambda stdin: host.run_program(sm2_calls.SOURCE, stdin, entropy), "software"
    )


@pytest.fixture
def on_soc():
    return Library(sm2_calls.create_soc_runner(Target(SoCConfig())), "hardware")


@pytest.fixture(params=["host", "soc"])
def library(request, on_host, on_soc):
    return on_host() if request.param == "host" else on_soc
