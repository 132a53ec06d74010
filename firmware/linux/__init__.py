"""Linux for the SoC: the kernel, BusyBox, the device tree, and the SBI that starts them.

No binaries are committed. The kernel and BusyBox are built from Debian's unmodified sources on first use.
`payload.py` links the parts in their boot-time layout in main RAM.
"""
