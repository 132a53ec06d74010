"""A job is one line or timestamp block to seal or open. The sequencer issues it; the cipher executes it."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.interfaces import (
    KEY_BITS,
    NONCE_BITS,
    create_chunk_layout,
    create_flow,
    create_location_layout,
)
from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.cores.words import swap_bytes


class Requester(enum.Enum, shape=2):
    """The source of the plaintext to seal, or the destination of the opened plaintext."""

    CACHE = 0
    TIMESTAMPS = 1
    RESEAL = 2


def create_task_layout(parameters: MemoryParameters) -> data.StructLayout:
    """Return the layout of a job without its timestamp. An `unwritten` location opens as zeros."""
    return data.StructLayout(
        {"location": create_location_layout(parameters), "sealing": 1, "unwritten": 1, "requester": Requester}
    )


def create_job_layout(parameters: MemoryParameters) -> data.StructLayout:
    timestamp = parameters.major_bits + parameters.minor_bits
    return data.StructLayout({"task": create_task_layout(parameters), "timestamp": timestamp})


def cipher_members(parameters: MemoryParameters) -> dict[str, wiring.Member]:
    """Return the ports of a component that executes jobs. Its reset must erase all key-derived state.

    key, ready:    It may initialize once `key` is valid, and receives no `job` until it is `ready`.
    task:          The job whose text is being processed.
    sink:          The input text; when opening, followed by its tag unless that is on chip.
    source:        The output text; when sealing, followed by the tag.
    on_chip:       For a fill, whether `cached_tag` supplies its tag.
    retry:         The text and its tag must be supplied again, and `source` restarts with corrected data.
    verdict:       Ends an open. The payload is 1 if the text is authentic or unwritten.
    sealed_nonce:  For simulators: valid when the keystream of a seal starts.
    """
    chunks = stream.Signature(parameters.chunk_bits)
    return {
        "key": In(create_flow(KEY_BITS)),
        "ready": Out(1),
        "job": In(stream.Signature(create_job_layout(parameters))),
        "task": Out(create_flow(create_task_layout(parameters))),
        "sink": In(chunks),
        "source": Out(stream.Signature(create_chunk_layout(parameters))),
        "on_chip": In(create_flow(1)),
        "cached_tag": In(chunks),
        "retry": Out(1),
        "verdict": Out(create_flow(1)),
        "sealed_nonce": Out(create_flow(NONCE_BITS)),
    }


def broadcast_job(m: Module, job: stream.Interface, *ready: Value) -> Value:
    """Fork `job` to several consumers, each with its own `ready`. Return one valid bit per consumer."""
    accepted = Signal(len(ready))
    m.d.comb += job.ready.eq(accepted.all())
    m.d.sync += accepted.eq(Mux(job.ready, 0, accepted | Mux(job.valid, Cat(ready), 0)))
    return Mux(job.valid, ~accepted, 0)


def is_fill(task: data.View) -> Value:
    return Value.cast((task.requester == Requester.CACHE) & ~task.sealing)


def build_nonce(offset: Value, timestamp: Value) -> Value:
    """Return the GCM nonce: four bytes of `offset` and eight of `timestamp`, both big-endian."""
    # PROMISE: NO_NONCE_TWICE - the nonce is unique to a DRAM offset and a timestamp
    # PROMISE: FRESH - a relocated or replayed line is opened under another nonce, and fails its tag
    return Cat(swap_bytes(_zero_extend(offset, 32)), swap_bytes(_zero_extend(timestamp, 64)))


def _zero_extend(value: Value, width: int) -> Value:
    return Cat(value, Value.cast(0).replicate(width))[:width]
