"""Sampled simulation: the interpreter runs a whole program, and the RTL measures short windows of it.

1. `recording` runs the program once, for its output, the host device's replies and its predicted cycles.
2. `plan` selects the windows and their weights.
3. `windows` replays the run for each SoC, and simulates every window from a checkpoint.
4. `estimates` computes totals and confidence intervals from the windows' counts.
"""
