"""Runtime, libraries and boot code of the SoC, and the Python that builds them (`toolchain/`).

There is no operating system, so `runtime/` implements newlib's system calls, and `unix/` adds the calls that
legacy programs expect. `crypto/` is the cryptographic library, and `drivers/` connects it to the cores.
"""
