"""Signatures and layouts of the interfaces between the components of the memory path.

    bus adapter ── access ──> cache ── fill, write-back ──> engine ── transfers ──> DRAM adapter

Each signature is oriented for the initiator. None depends on Wishbone or LiteDRAM, so another bus or
memory controller needs only another adapter, and another protection scheme only another component with
the ports of `create_backend_members`.

A line moves as a series of chunks in address order. A chunk is `MemoryParameters.chunk_bits` wide, and its
byte i is bits 8i to 8i+7.
"""

from typing import Any

from amaranth.hdl import ShapeLike
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.events import Event
from liteseal.cores.memory.parameters import QUARTERS, MemoryParameters

KEY_BITS = 128
NONCE_BITS = 96
# Reset value of the scrubber's idle time between two lines, in cycles.
DEFAULT_SCRUB_INTERVAL = 8192
RESPONSE = data.StructLayout({"data": 32, "error": 1})

# A component supplied by a protection scheme. Its signature, not its class, defines its ports.
type SchemeComponent = Any


class Access(enum.Enum, shape=3):
    """The kind of access for which a line was opened."""

    LOAD = 0
    FETCH = 1
    STORE = 2
    WRITEBACK = 3
    TIMESTAMP = 4
    PATROL = 5


class Cause(enum.Enum, shape=2):
    """The cause of the engine's lock."""

    NONE = 0
    MISMATCH = 1
    EXHAUSTED = 2


def create_flow(shape: ShapeLike) -> wiring.Signature:
    """Return a valid/payload signature with a payload of `shape`: a stream without back-pressure."""
    return wiring.Signature({"valid": Out(1), "payload": Out(shape)})


def create_location_layout(parameters: MemoryParameters) -> data.StructLayout:
    """Return the layout that identifies the line or timestamp block at byte `offset` of DRAM.

    With early restart, a line is transferred starting at quarter `first` and wraps around.
    """
    first = range(QUARTERS) if parameters.early_restart else 0
    return data.StructLayout({"offset": parameters.offset_bits, "is_block": 1, "first": first})


def create_chunk_layout(parameters: MemoryParameters) -> data.StructLayout:
    return data.StructLayout({"data": parameters.chunk_bits, "last": 1})


def create_access_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return the signature of a load, fetch or store of the 32-bit word at word address `address`.

    The request is held until the response, or deasserted for a cycle to abort it. `select` is the byte mask
    of a store. `burst` indicates that the next request is identical except that it is for the next word.
    """
    request = {"address": parameters.bus_address_bits, "access": Access, "data": 32, "select": 4, "burst": 1}
    return wiring.Signature(
        {"request": Out(create_flow(data.StructLayout(request))), "response": In(create_flow(RESPONSE))}
    )


def create_fill_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return the signature of a line fill. `request` is held until `verdict`, then low for at least a cycle.

    The `chunks` arrive before or with the verdict, and are untrusted unless its payload is 1.
    `again` indicates that all chunks are sent again, corrected, so the DRAM copy must be rewritten.
    `stall` is the reason why the fill is waiting.
    """
    return wiring.Signature(
        {
            "request": Out(create_flow(create_location_layout(parameters))),
            "access": Out(Access),
            "chunks": In(create_flow(parameters.chunk_bits)),
            "again": In(1),
            "verdict": In(create_flow(1)),
            "stall": In(Event),
        }
    )


def create_put_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return the signature that enqueues `chunks` for DRAM location `place`. The first requires `space`."""
    chunks = create_flow(create_chunk_layout(parameters))
    return wiring.Signature(
        {"place": Out(create_location_layout(parameters)), "chunks": Out(chunks), "space": In(1)}
    )


def create_head_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return the signature of a queue's oldest complete entry. `chunks` stays valid through the last one."""
    chunks = stream.Signature(create_chunk_layout(parameters))
    return wiring.Signature({"place": Out(create_location_layout(parameters)), "chunks": Out(chunks)})


def create_probe_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return the signature of a combinational lookup: `held` is high if a queue has an entry for `offset`."""
    return wiring.Signature({"offset": Out(parameters.offset_bits), "held": In(1)})


def create_transfer_layout(parameters: MemoryParameters) -> data.StructLayout:
    """Return the layout of a transfer of 16 bytes or a tag. A `cacheable` tag enters the tag cache."""
    return data.StructLayout({"offset": parameters.offset_bits, "is_tag": 1, "cacheable": 1})


def create_read_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return the DRAM read signature. Responses are in order, and `last` marks the end of each transfer."""
    request = stream.Signature(create_transfer_layout(parameters))
    return wiring.Signature(
        {"request": Out(request), "response": In(create_flow(create_chunk_layout(parameters)))}
    )


def create_write_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return the DRAM write signature. A transfer may be requested only when all of its `data` is buffered.

    `urgent` requests that no read be issued between the previous write request and this one.
    """
    request, chunks = (
        stream.Signature(create_transfer_layout(parameters)),
        stream.Signature(parameters.chunk_bits),
    )
    return wiring.Signature({"request": Out(request), "data": Out(chunks), "urgent": Out(1)})


def create_snoop_layout(parameters: MemoryParameters) -> data.StructLayout:
    """Return the layout of chunk `index` of the cacheable tag at `offset`, snooped on the DRAM port."""
    return data.StructLayout(
        {
            "offset": parameters.offset_bits,
            "index": range(parameters.tag_chunks),
            "data": parameters.chunk_bits,
        }
    )


def create_violation_signature() -> wiring.Signature:
    """Return the signature of the first violation's record (zero until then). `address` is a DRAM offset."""
    return wiring.Signature({"address": Out(32), "access": Out(Access), "cause": Out(Cause)})


def create_scrub_control_signature() -> wiring.Signature:
    """Return the scrubber's control signature: `interval` idle cycles (0 disables) and completed `rounds`."""
    return wiring.Signature({"interval": Out(32, init=DEFAULT_SCRUB_INTERVAL), "rounds": In(32)})


def create_ecc_members(parameters: MemoryParameters) -> dict[str, wiring.Member]:
    """Return the ports added by `parameters.correction` and `parameters.scrub`.

    corrected:  Valid for one cycle, with the DRAM byte offset of a line or block that was corrected.
    pace:       The scrubber's interval and round count.
    """
    corrected = {"corrected": Out(create_flow(32))} if parameters.correction else {}
    return corrected | ({"pace": In(create_scrub_control_signature())} if parameters.scrub else {})


def create_native_port_signature(address_bits: int, data_bits: int) -> wiring.Signature:
    """Return a LiteDRAM native port's signature. LiteDRAM times `wdata` and `rdata`; neither can stall it."""
    command = {"valid": Out(1), "ready": In(1), "we": Out(1), "addr": Out(address_bits)}
    write = {"valid": Out(1), "ready": In(1), "data": Out(data_bits), "we": Out(data_bits // 8)}
    read = {"valid": In(1), "data": In(data_bits)}
    channels = {"cmd": command, "wdata": write, "rdata": read}
    return wiring.Signature({name: Out(wiring.Signature(members)) for name, members in channels.items()})


def create_backend_members(parameters: MemoryParameters) -> dict[str, wiring.Member]:
    """Return the ports that every back end of the cache has.

    fill, writeback:  The cache's misses, and the head of the write buffer.
    flush:            Held high until `flushed`, once the write buffer is empty.
    running:          Started, and not locked.
    idle:             No operation except scrubbing is in progress. Only a fill, write-back or flush ends it.
    events:           A bit for each `Event`.
    """
    return {
        "fill": In(create_fill_signature(parameters)),
        "writeback": In(create_head_signature(parameters)),
        "dram": Out(create_native_port_signature(parameters.port_address_bits, parameters.port_bits)),
        "flush": In(1),
        "flushed": Out(1),
        "running": Out(1),
        "idle": Out(1),
        "events": Out(len(Event)),
    }
