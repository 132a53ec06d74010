"""Linux on the SoC in Verilator.

A boot is an ordinary program, so `sim.verilator` runs it. This package adds a terminal for its console, and
a checkpoint from which many runs can resume after one boot.
"""
