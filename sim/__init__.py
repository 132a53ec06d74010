"""Runs the SoC, or a part of it, without a board.

`verilator` is a cycle-accurate simulation of the RTL, and `renode` a much faster emulation without timing.
Both take a `Run` and return a `Result` (see `runs`), and both access the user's files through `host`.
`core_model` simulates one core, `soak` the memory path, and `litex_sim` is the baseline for simulation speed.
`jobs` runs many simulations in parallel.
"""
