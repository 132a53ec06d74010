"""Workloads for studies and attacks: a program, its files, and its expected result.

User workloads come from the command line or a suite file. The bundled ones are in `benchmarks/workloads/`.
"""
