"""AXI4 signals, named as in the specification so that vendor tools infer the interface."""

from amaranth.lib import enum, wiring
from amaranth.lib.wiring import In, Out

# The bit of AxPROT that marks an instruction fetch.
PROT_INSTRUCTION_BIT = 2


class Burst(enum.Enum, shape=2):
    FIXED = 0
    INCR = 1
    WRAP = 2
    RESERVED = 3


class Response(enum.Enum, shape=2):
    OKAY = 0
    EXOKAY = 1
    SLVERR = 2
    DECERR = 3


def create_axi_signature(address_bits: int, data_bits: int, id_bits: int) -> wiring.Signature:
    """Return the AXI4 signature with the given widths, oriented for the manager."""
    address = {"id": id_bits, "addr": address_bits, "len": 8, "size": 3, "burst": 2}
    address |= {"lock": 1, "cache": 4, "prot": 3}
    channels = {
        "aw": (Out, address),
        "w": (Out, {"data": data_bits, "strb": data_bits // 8, "last": 1}),
        "b": (In, {"id": id_bits, "resp": 2}),
        "ar": (Out, address),
        "r": (In, {"id": id_bits, "data": data_bits, "resp": 2, "last": 1}),
    }
    members: dict[str, wiring.Member] = {}
    for channel, (direction, fields) in channels.items():
        members |= {f"{channel}{name}": direction(width) for name, width in (fields | {"valid": 1}).items()}
        members[f"{channel}ready"] = direction(1).flip()
    return wiring.Signature(members)
