"""The tag cache: copies of the tags that were recently read from or written to DRAM.

Reading a tag from DRAM costs a fill 25% more beats and a row change. This cache snoops the port and stores
each data line's tag as it is read or written, so it always matches the last value transferred. Its entries
are untrusted, since each is verified when it is used.
"""

from itertools import pairwise
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from liteseal.cores.memory.interfaces import create_flow, create_snoop_layout
from liteseal.cores.memory.parameters import TAG_WAYS, MemoryParameters


class TagCache(wiring.Component):
    """A four-way set-associative cache with round-robin replacement.

    snoop:          A tag chunk to store, replacing any older copy. It may be valid in any cycle.
    lookup_offset:  The DRAM offset of a tag. If the cache is `available`, `hit` is valid two cycles later.
    copy:           Asserted with `hit`, outputs the tag's chunks on `tag` in the following cycles.
    clear:          Starts a sweep, as a reset does. `clean` is high from its end until the next store.
    """

    def __init__(self, parameters: MemoryParameters) -> None:
        self._parameters = parameters
        super().__init__(
            {
                "snoop": In(create_flow(create_snoop_layout(parameters))),
                "lookup_offset": In(parameters.offset_bits),
                "available": Out(1),
                "hit": Out(1),
                "copy": In(1),
                "tag": Out(create_flow(parameters.chunk_bits)),
                "clear": In(1),
                "clean": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, chunks = self._parameters, self._parameters.tag_chunks
        stride = parameters.layout.tag_stride
        sets, index = parameters.tag_cache_bytes // stride // TAG_WAYS, Signal(range(chunks))
        key = data.StructLayout(
            {"set": range(sets), "name": parameters.offset_bits - exact_log2(stride * sets)}
        )
        entry_bits = key["name"].width + 1
        m.submodules.directory = directory = memory.Memory(shape=entry_bits * TAG_WAYS, depth=sets, init=[])
        depth = sets * TAG_WAYS << len(index)
        m.submodules.tags = tags = memory.Memory(shape=parameters.chunk_bits, depth=depth, init=[])
        read_directory, write_directory = directory.read_port(), directory.write_port(granularity=entry_bits)
        read_tag, write_tag = tags.read_port(), tags.write_port()

        # Snooped chunks and lookups share three stages: read the set, compare its entries, access the way.
        chunk = [self.snoop.payload, Signal.like(self.snoop.payload), Signal.like(self.snoop.payload)]
        storing = [self.snoop.valid, Signal(), Signal()]
        keys = [Signal(key) for _ in range(3)]
        m.d.comb += keys[0].eq(Mux(storing[0], chunk[0].offset, self.lookup_offset)[exact_log2(stride) :])
        for stages in (chunk, storing, keys):
            m.d.sync += [later.eq(earlier) for earlier, later in pairwise(stages)]
        store_in_progress = Signal()
        with m.If(storing[0]):
            m.d.sync += store_in_progress.eq(chunk[0].index != chunks - 1)
        m.d.comb += [
            read_directory.addr.eq(keys[0].set),
            self.available.eq(~Cat(storing).any() & ~store_in_progress),
        ]

        expected_entry = Cat(keys[1].name, 1)
        hits = Cat(read_directory.data.word_select(n, entry_bits) == expected_entry for n in range(TAG_WAYS))
        way, victim_way = Signal(range(TAG_WAYS)), Signal(range(TAG_WAYS))
        first_chunk = storing[1] & (chunk[1].index == 0)
        m.d.sync += self.hit.eq(hits.any())
        with m.If(first_chunk | ~storing[1] & ~store_in_progress):
            m.d.sync += way.eq(victim_way)
            for n, hit in enumerate(hits):
                with m.If(hit):
                    m.d.sync += way.eq(n)
        with m.If(first_chunk & ~hits.any()):
            m.d.sync += victim_way.eq(victim_way + 1)

        m.d.comb += [
            write_tag.addr.eq(Cat(chunk[2].index, way, keys[2].set)),
            write_tag.data.eq(chunk[2].data),
            write_tag.en.eq(storing[2]),
            write_directory.addr.eq(keys[2].set),
            write_directory.data.eq(Cat(keys[2].name, 1).replicate(TAG_WAYS)),
            write_directory.en.eq(storing[2] << way),
        ]

        entry = Signal(len(way) + len(keys[2].set))
        copying = self.copy | (index != 0)
        with m.If(self.copy):
            m.d.sync += entry.eq(Cat(way, keys[2].set))
        with m.If(copying):
            m.d.sync += index.eq(Mux(index == chunks - 1, 0, index + 1))
        m.d.sync += self.tag.valid.eq(copying)
        m.d.comb += [
            read_tag.addr.eq(Cat(index, Mux(self.copy, Cat(way, keys[2].set), entry))),
            # Avoiding reads of the row being written saves the block RAM's read-during-write logic.
            read_tag.en.eq(~write_tag.en | (read_tag.addr != write_tag.addr)),
            self.tag.payload.eq(read_tag.data),
        ]

        sweeping, sweep_set = Signal(init=1), Signal.like(write_directory.addr)
        with m.If(sweeping):
            m.d.comb += [
                write_directory.addr.eq(sweep_set),
                write_directory.data.eq(0),
                write_directory.en.eq(-1),
            ]
            m.d.sync += [
                sweep_set.eq(sweep_set + 1),
                sweeping.eq(~sweep_set.all()),
                self.clean.eq(sweep_set.all()),
            ]
        with m.Elif(storing[0]):
            m.d.sync += self.clean.eq(0)
        with m.Elif(self.clear & ~self.clean):
            m.d.sync += sweeping.eq(1)
        return m
