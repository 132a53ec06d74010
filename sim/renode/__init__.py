"""Runs a program in Renode, which is fast because it emulates the SoC instead of simulating its logic.

The same ELF runs here as in Verilator, because C# models implement the same registers. There is no timing,
and DRAM is not encrypted, so it is for developing programs, not for measurements.
"""

from liteseal.sim.renode.session import run

__all__ = ["run"]
