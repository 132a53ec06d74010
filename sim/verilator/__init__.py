"""Cycle-accurate simulation of the whole SoC in Verilator, used for all overhead studies and attacks.

`system` describes the simulated SoC, `model` compiles it with the C++ of `harness/`, and `session` runs a
program on it.
"""

from liteseal.sim.verilator.model import build_observer
from liteseal.sim.verilator.session import run

__all__ = ["build_observer", "run"]
