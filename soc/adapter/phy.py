"""Derives undeclared properties of a LiteDRAM PHY by analysing its logic."""

from collections.abc import Iterator
from typing import Any

from migen.fhdl.tools import list_signals, list_targets
from migen.fhdl.visit import NodeVisitor


def has_byte_masks(phy: Any) -> bool:
    """Return whether the write mask of `phy` reaches a pin driver. A PHY without DM pins never reads it."""
    fragments = list(_list_fragments(phy))
    assignments = _AssignmentCollector()
    for fragment in fragments:
        assignments.visit([fragment.comb, *fragment.sync.values()])
    reached = {phase.wrdata_mask for phase in phy.dfi.phases}
    while (
        new_signals := {
            target for sources, targets in assignments.dependencies if sources & reached for target in targets
        }
        - reached
    ):
        reached |= new_signals
    specials = (special for fragment in fragments for special in fragment.specials)
    return any(special.list_ios(True, False, False) & reached for special in specials)


class _AssignmentCollector(NodeVisitor):
    def __init__(self) -> None:
        self.dependencies: list[tuple[set[Any], set[Any]]] = []

    def visit_Assign(self, node: Any) -> None:
        self.dependencies.append((list_signals(node.r), list_targets(node)))


def _list_fragments(module: Any) -> Iterator[Any]:
    yield module._fragment
    for _, submodule in module._submodules:
        yield from _list_fragments(submodule)
