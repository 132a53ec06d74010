"""The area/speed parameters of the SM2 core, and two named configurations: `compact` and `fast`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SM2Parameters:
    """The size of an SM2 core. The microcode is scheduled separately for each set of parameters.

    multipliers:      field multipliers that work in parallel, 1 to 3.
    multiplier_bits:  the operand bits that one multiplier processes per cycle. A 256-bit product is nine
                      passes at 64, three at 128 and one at 256.
    short_stages:     at most one wide adder between registers, for 50 MHz on an ECP5. Without
                      it an operation takes far fewer cycles, and the clock must be slower.
    """

    multipliers: int = 1
    multiplier_bits: int = 64
    short_stages: bool = True

    def __post_init__(self) -> None:
        if self.multipliers not in (1, 2, 3):
            raise ValueError(f"invalid SM2 multipliers {self.multipliers!r}: must be 1, 2 or 3")
        if self.multiplier_bits not in (64, 128, 256):
            raise ValueError(f"invalid SM2 multiplier_bits {self.multiplier_bits!r}: must be 64, 128 or 256")


CONFIGURATIONS = {
    "compact": SM2Parameters(multipliers=1, multiplier_bits=64, short_stages=True),
    "fast": SM2Parameters(multipliers=3, multiplier_bits=128, short_stages=False),
}
