"""The fault study: mean time to failure of the SoC under random DRAM bit flips.

One program runs with the same flips on three SoCs: detection only, error correction, and correction with a
scrubber, which repairs an error before a second one accumulates in the same line.
"""
