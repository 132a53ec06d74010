"""Gate-level simulation of a board's Yosys netlist, with models of its DRAM chip and its UART.

Every other simulation runs the Verilog before synthesis. This one runs the result, and so finds what Yosys
interprets differently from Verilator, such as a register's initial value or a memory's port collision.
"""
