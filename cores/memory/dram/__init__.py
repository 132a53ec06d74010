"""The DRAM side of the memory path: splits lines into transfers, and transfers into port beats."""
