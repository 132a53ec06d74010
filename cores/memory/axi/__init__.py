"""The memory path with AXI4 on both sides, for use with any vendor's DRAM controller.

    AXI4 master ── subordinate ── memory path ── manager ── AXI4 DRAM controller

It wraps the same `MemoryPath` that the LiteX SoC uses, so the proofs and tests of that component apply.
The subordinate adapter handles only verified data, and the manager adapter only ciphertext.
"""

from liteseal.cores.memory.axi.path import AxiMemoryPath

__all__ = ["AxiMemoryPath"]
