"""Builds the SoC for an FPGA board.

`catalog` lists the boards, and `targets` adds memory protection to their LiteX designs. `flow` runs the
tools that generate a bitstream, and `load` programs the board with it.
"""
