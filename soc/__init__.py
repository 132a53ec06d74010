"""Integrates the cores, a CPU and a DRAM controller into a LiteX SoC.

Start with `config`, which describes a SoC, and `system`, which builds it. The cores of `liteseal.cores` have
only streams and signals, so each has a CSR wrapper here.
"""
