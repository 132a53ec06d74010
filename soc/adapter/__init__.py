"""Isolates all access to LiteX's internals.

Most of LiteSeal uses LiteX's public interfaces: buses, CSRs and `SoCCore`. A few tasks need more: replacing
the interconnect, tracking the users of DRAM ports, editing a finalised design for the simulator, and building
the BIOS in stages. They depend on details that LiteX may change, so they are all in this package, together
with every difference between the supported LiteX versions. If a new LiteX breaks something, fix it here.
`make lint` rejects such code elsewhere.

- `cpu`: registers a patched CPU with LiteX.
- `hooks`: intercepts the construction of a SoC.
- `fragments`: inspects a finalised design, and writes its Verilog.
- `software`: runs LiteX's builder, and adapts its C library to the installed picolibc.
- `baseline_sim`: runs LiteX's own simulator with an extended SoC.

Version differences are handled by feature detection, never by version number, because many users install
LiteX from its repository.
"""
