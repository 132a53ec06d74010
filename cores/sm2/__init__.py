"""The SM2 processor, which performs elliptic-curve arithmetic.

A point multiplication is thousands of operations on 256-bit numbers, so the core is microcoded: it has a
`datapath`, and a fixed microprogram that drives it. The microprogram is compiled while the core is
elaborated. Read `formulas` and `comb` for the mathematics, `program` for the commands, and `scheduler` and
`assembler` for the compiler.
"""
