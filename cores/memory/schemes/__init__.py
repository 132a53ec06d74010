"""The protection schemes that can serve as the cache's back end.

Chips that protect their DRAM fall into three classes: those that only encrypt it, those that also
authenticate each line, and those that also keep a tree against replay. LiteSeal is in the third class. The
other two let a study compare the cost and the protection of each step, and exist in simulation only.
The scheme is selected when the hardware is generated, so no SoC can switch it at run time.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scheme:
    """The metadata that a scheme stores in DRAM with the ciphertext, and the hardware that implements it.

    line_tags:  Each data line has a tag.
    tree:       Timestamp blocks are sealed under an on-chip root. Otherwise DRAM holds them in plaintext.
    engine:     `module:name` of a factory (`parameters`, `taps`) for a component with `engine_members`.
    """

    line_tags: bool
    tree: bool
    engine: str


SEALED = "sealed"
SCHEMES = {
    SEALED: Scheme(line_tags=True, tree=True, engine="liteseal.cores.memory.engine.core:Engine"),
    "authenticated": Scheme(line_tags=True, tree=False, engine=f"{__name__}.authenticated:engine"),
    "encrypted": Scheme(line_tags=False, tree=False, engine=f"{__name__}.encrypted:engine"),
}
