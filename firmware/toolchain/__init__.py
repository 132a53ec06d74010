"""Builds programs and libraries for the SoC with the cross compiler, and reads the resulting ELF files.

`compiler` is the entry point for sources, and `program` for an ELF. The runtime library, newlib, libstdc++
and the BIOS are built on first use, and cached.
"""
