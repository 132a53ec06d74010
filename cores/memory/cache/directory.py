"""The cache directory: address tags, valid and dirty bits, and LRU state of each set."""

from itertools import combinations
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out


class Directory(wiring.Component):
    """Operates on a registered copy of one set, so that comparison and decision take separate cycles.

    `lookup` copies the set of `line`. From the next cycle, `hit` indicates that the line is present in `way`;
    on a miss, `way` is the least recently used way and holds `old_line`, which may be `dirty`.
    Then, for the line that was looked up:

    - `commit` records that `way` holds it and is the most recently used; with `modify`, that it is dirty;
    - `replace` turns the copy into a hit on a clean line, which only `commit` writes to the memory;
    - `clear` invalidates the set.

    With `scan`, `way` is a dirty way of the copy, if any remains, and `replace` clears its dirty bit.
    """

    def __init__(self, line_bits: int, sets: int, ways: int) -> None:
        self._sets, self._ways = sets, ways
        commands = {name: In(1) for name in ("lookup", "commit", "modify", "replace", "clear", "scan")}
        results = {"hit": Out(1), "way": Out(range(ways)), "dirty": Out(1), "old_line": Out(line_bits)}
        super().__init__({"line": In(line_bits)} | commands | results)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        ways = range(self._ways)
        pairs = list(combinations(ways, 2))
        set_bits = (self._sets - 1).bit_length()
        layout = data.StructLayout(
            {
                "tags": data.ArrayLayout(len(self.line) - set_bits, self._ways),
                "valid": self._ways,
                "dirty": self._ways,
                # For each pair of ways, whether the first was used after the second.
                "newer": len(pairs),
            }
        )
        # Asynchronous read: with block RAM, the comparison would add a cycle to every access.
        m.submodules.sets = sets = memory.Memory(shape=layout.size, depth=self._sets, init=[])
        read, write = sets.read_port(domain="comb"), sets.write_port()
        stored, written = layout(read.data), layout(write.data)
        current_set, line, hits = Signal(layout), Signal.like(self.line), Signal(self._ways)

        m.d.comb += read.addr.eq(self.line[:set_bits])
        with m.If(self.lookup):
            matches = Cat(stored.tags[way] == self.line[set_bits:] for way in ways) & stored.valid
            m.d.sync += [current_set.eq(stored), line.eq(self.line), hits.eq(matches)]

        def is_least_recent(way: int) -> Value:
            return Cat(
                current_set.newer[n] == (way == b) for n, (a, b) in enumerate(pairs) if way in (a, b)
            ).all()

        selected_way = Signal(self._ways)
        with m.If(self.scan):
            m.d.comb += selected_way.eq(
                Cat(current_set.dirty[way] & ~current_set.dirty[:way].any() for way in ways)
            )
        with m.Elif(self.hit):
            m.d.comb += selected_way.eq(hits)
        with m.Else():
            m.d.comb += selected_way.eq(Cat(is_least_recent(way) for way in ways))
        for way in ways:
            with m.If(selected_way[way]):
                m.d.comb += self.way.eq(way)
        m.d.comb += [
            self.hit.eq(hits.any()),
            self.dirty.eq((current_set.dirty & selected_way).any()),
            self.old_line.eq(Cat(line[:set_bits], current_set.tags[self.way])),
        ]

        with m.If(self.replace):
            m.d.sync += [
                hits.eq(selected_way),
                current_set.valid.eq(current_set.valid | selected_way),
                current_set.dirty.eq(current_set.dirty & ~selected_way),
            ]
            m.d.sync += current_set.tags[self.way].eq(line[set_bits:])

        m.d.comb += [write.addr.eq(line[:set_bits]), write.en.eq(self.commit | self.clear)]
        with m.If(~self.clear):
            m.d.comb += [
                written.tags.eq(current_set.tags),
                written.valid.eq(current_set.valid),
                written.dirty.eq(current_set.dirty | (hits & self.modify.replicate(self._ways))),
                written.newer.eq(
                    Cat(hits[a] | (current_set.newer[n] & ~hits[b]) for n, (a, b) in enumerate(pairs))
                ),
            ]
        return m
