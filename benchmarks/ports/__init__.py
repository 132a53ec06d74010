"""Runs stock LiteDRAM and LiteX cores on protected memory, and measures the available display bandwidth.

`soc` is the simulated SoC with those cores added unmodified, and `study` runs programs on it.
"""
