"""The timestamp blocks that are on chip: the root, and a cache for each level below it.

A line's timestamp is its block's major counter followed by the line's own minor. Whatever is here can be
trusted: the root never leaves the chip, and a block enters a cache only when it has been verified.
"""

from itertools import accumulate
from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from liteseal.cores.memory.engine.block_mover import BlockMover, pack_row
from liteseal.cores.memory.engine.counters import ROWS, CounterRam, create_row_layout
from liteseal.cores.memory.interfaces import create_flow
from liteseal.cores.memory.layout import ARITY, WIDE_MINOR_BITS
from liteseal.cores.memory.parameters import MemoryParameters

CHILD_BITS = exact_log2(ARITY)
ROOT_ROW = create_row_layout(WIDE_MINOR_BITS)


def compute_slot(block_index: Any, slots: int, blocks: int) -> Any:
    """Return which of `slots` cache slots holds block `block_index` of `blocks`.

    Adjacent blocks map to different slots, as do most blocks whose indices differ by a power of two.

    Slots are shuffled only within each quarter of the cache, and the last blocks go to the last quarter.
    That keeps a stack, at the end of memory, out of the slots of the code at its start.
    """
    bits, last = exact_log2(slots), blocks - 1
    shuffled, upper = max(bits - 2, 0), block_index >> bits
    shuffle = (upper ^ upper >> shuffled) & (1 << shuffled) - 1
    in_upper_half = block_index >> max(last.bit_length() - 1, bits) & 1
    to_last_quarter = (in_upper_half << 1 | in_upper_half) << shuffled & (~last & slots - 1)
    return (block_index ^ shuffle ^ to_last_quarter) & slots - 1


def create_root_tap_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return the simulation tap that reads the root, a quarter of a block at a time, as a `ROOT_ROW`."""
    return wiring.Signature(
        {"quarter": In(range(parameters.timestamp_slots[-1] * ROWS)), "data": Out(ROOT_ROW.size)}
    )


def create_lookup_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return the lookup signature. `level`, `index` and `child` select a block and one of its minors.

    Responses, two cycles after these are stable:

    hit:    The block is on chip, with `major` and `minor`. `minor_full`: that minor is at its maximum.
    dirty:  The block in its slot, index `resident` of the level, differs from its copy in DRAM.

    Commands, each of which requires an up-to-date response:

    set_minor, set_major:  Change a counter of a block that hit, which makes it dirty.
    load, unload:          Held high while the cipher writes or reads the whole slot, until `transfer_done`.
    install, drop:         Mark the slot as holding the block just loaded, or as invalid.
    corrected:             With `install`: the block's DRAM copy has an error, so it is installed dirty.
    """
    index = range(parameters.layout.level_lines[1])
    major, minor = parameters.major_bits, parameters.minor_bits
    request = {"level": range(parameters.layout.root_level + 1), "index": index, "child": CHILD_BITS}
    commands = {
        "set_minor": create_flow(minor),
        "set_major": create_flow(major),
        "load": 1,
        "unload": 1,
        "install": 1,
        "corrected": 1,
        "drop": 1,
    }
    response = {
        "hit": 1,
        "major": major,
        "minor": minor,
        "minor_full": 1,
        "dirty": 1,
        "resident": index,
        "transfer_done": 1,
    }
    members = {name: Out(shape) for name, shape in (request | commands).items()}
    return wiring.Signature(members | {name: In(shape) for name, shape in response.items()})


class TimestampStore(wiring.Component):
    """The caches are direct-mapped, and share one RAM. `sink` and `source` carry a whole block's plaintext.

    After a reset a sweep empties the caches and zeroes the root, and then `ready` rises.
    """

    def __init__(self, parameters: MemoryParameters, *, taps: bool = False) -> None:
        self.parameters, self._taps = parameters, taps
        members = {
            "lookup": In(create_lookup_signature(parameters)),
            "sink": In(stream.Signature(parameters.chunk_bits)),
            "source": Out(stream.Signature(parameters.chunk_bits)),
            "ready": Out(1),
        }
        super().__init__(members | ({"root": Out(create_root_tap_signature(parameters))} if taps else {}))
        *caches, root_blocks = parameters.timestamp_slots
        self.root_ram = CounterRam(root_blocks, parameters.root_minor_bits, parameters.major_bits)
        if caches:
            self.cached_ram = CounterRam(sum(caches), parameters.minor_bits, parameters.major_bits)
            entry_layout = data.StructLayout({"index": len(self.lookup.index), "valid": 1, "dirty": 1})
            self.directory = memory.Memory(shape=entry_layout, depth=sum(caches), init=[])
            self.mover = BlockMover(parameters)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, lookup = self.parameters, self.lookup
        # PROMISE: FRESH - the root of the timestamp tree never leaves the chip
        m.submodules.root = root = self.root_ram
        in_root = lookup.level == parameters.layout.root_level
        m.d.comb += [root.block.eq(lookup.index), self.ready.eq(root.ready)]
        m.d.sync += [lookup.hit.eq(1), lookup.dirty.eq(0)]
        self.connect_root(m, root, in_root)
        if caches := list(parameters.timestamp_slots[:-1]):
            self._add_caches(m, caches, ~in_root, root.ready)
        if self._taps:
            minors, major = root.minor_ram.read_port(domain="comb"), root.major_ram.read_port(domain="comb")
            row, block = self.root.quarter[: len(root.row)], self.root.quarter[len(root.row) :]
            m.d.comb += [minors.addr.eq(self.root.quarter), major.addr.eq(block)]
            m.d.comb += self.root.data.eq(
                pack_row(m, ROOT_ROW, root.minors.shape()(minors.data), major.data, row)
            )
        return m

    def connect_root(self, m: Module, root: CounterRam, selected: Value) -> None:
        """Connect `root` to the lookup while `selected`. A scheme with other root counters overrides this."""
        self._connect_counters(m, root, selected)

    def _connect_counters(self, m: Module, counters: CounterRam, selected: Value) -> None:
        """Connect `counters` to the lookup's responses and commands while `selected` is high."""
        lookup = self.lookup
        m.d.comb += Cat(counters.column, counters.row).eq(lookup.child)
        for ram_port, command in (
            (counters.set_minor, lookup.set_minor),
            (counters.set_major, lookup.set_major),
        ):
            m.d.comb += [ram_port.valid.eq(command.valid & selected), ram_port.payload.eq(command.payload)]
        minor = counters.minors[counters.column]
        with m.If(selected):
            m.d.sync += [
                lookup.major.eq(counters.major),
                lookup.minor.eq(minor),
                lookup.minor_full.eq(minor.all()),
            ]

    def _add_caches(self, m: Module, caches: list[int], selected: Value, root_ready: Value) -> None:
        parameters, lookup = self.parameters, self.lookup
        m.submodules.cached = cached = self.cached_ram
        m.submodules.mover = mover = self.mover
        slots = [
            base + compute_slot(lookup.index, size, blocks)
            for base, size, blocks in zip(
                accumulate([0, *caches]), caches, parameters.layout.level_lines[1:], strict=False
            )
        ]
        m.d.comb += cached.block.eq(Array(slots)[(lookup.level - 1)[: (len(slots) - 1).bit_length()]])
        self._connect_counters(m, cached, selected)

        wiring.connect(m, wiring.flipped(self.sink), mover.sink)
        wiring.connect(m, mover.source, wiring.flipped(self.source))
        wiring.connect(m, mover.new_row, cached.set_row)
        m.d.comb += [
            mover.load.eq(lookup.load),
            mover.unload.eq(lookup.unload),
            mover.minors.eq(cached.minors),
            mover.major.eq(cached.major),
            lookup.transfer_done.eq(mover.transfer_done),
        ]
        with m.If(lookup.load | lookup.unload):
            m.d.comb += cached.row.eq(mover.row)
        with m.If(lookup.load):
            m.d.comb += [
                cached.set_major.valid.eq(lookup.install),
                cached.set_major.payload.eq(mover.new_major),
            ]

        m.submodules.directory = directory = self.directory
        read, write = directory.read_port(), directory.write_port()
        changed, sweep_slot, initialized = (
            selected & (lookup.set_minor.valid | lookup.set_major.valid),
            Signal.like(write.addr),
            Signal(),
        )
        m.d.comb += [
            *(port.addr.eq(Mux(initialized, cached.block, sweep_slot)) for port in (read, write)),
            read.en.eq(~write.en),
            write.en.eq(changed | lookup.install | lookup.drop | ~initialized),
            write.data.index.eq(lookup.index),
            write.data.valid.eq(changed | lookup.install),
            write.data.dirty.eq(changed | lookup.install & lookup.corrected),
            self.ready.eq(root_ready & cached.ready & initialized),
        ]
        with m.If(~initialized):
            m.d.sync += [sweep_slot.eq(sweep_slot + 1), initialized.eq(sweep_slot == directory.depth - 1)]
        m.d.sync += lookup.resident.eq(read.data.index)
        with m.If(selected):
            m.d.sync += lookup.hit.eq(read.data.valid & (read.data.index == lookup.index))
            m.d.sync += lookup.dirty.eq(read.data.dirty)
