"""Describes Xilinx's 7-series. Yosys synthesises for it, but routing is left to Vivado or openXC7."""

from liteseal.cores.trng.oscillators import Lut
from liteseal.soc.fpga.family import AreaUnit, Family, NoiseSource

# Without these attributes, Vivado optimises the inverters away and rejects the combinational loops
# (rule LUTLP-1). Synthesis may drop a net's other attributes unless the net has DONT_TOUCH too (UG901).
_DONT_TOUCH = {"DONT_TOUCH": "TRUE"}
_LUT = Lut("LUT2", ("I0", "I1"), "O", _DONT_TOUCH, _DONT_TOUCH | {"ALLOW_COMBINATORIAL_LOOPS": "TRUE"})
_FLIP_FLOPS = ("FDRE", "FDSE", "FDCE", "FDPE")

XILINX7 = Family(
    name="7-series",
    part_prefixes=("XC7",),
    synthesis="synth_xilinx -flatten -nowidelut",
    timing_setup=(),
    constraints_suffix=".xdc",
    router=None,
    packer=None,
    noise=NoiseSource(_LUT, _FLIP_FLOPS, "D"),
    units={
        "lut": AreaUnit(
            "LUT6",
            {f"LUT{inputs}": 1 for inputs in range(1, 7)}
            | dict.fromkeys(("INV", "SRL16E", "SRLC32E", "RAM32X1S", "RAM64X1S"), 1)
            | dict.fromkeys(("RAM32X1D", "RAM64X1D", "RAM128X1S"), 2)
            | dict.fromkeys(("RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"), 4),
        ),
        "ff": AreaUnit("flip-flops", dict.fromkeys(_FLIP_FLOPS, 1)),
        # In halves of 18 kbit, which is a whole block RAM in the other families.
        "bram": AreaUnit("block RAMs", {"RAMB18E1": 1, "RAMB36E1": 2}),
        "dsp": AreaUnit("multipliers", {"DSP48E1": 1}),
    },
    lut4s_per_lut=1.3,
    derives_pll_clocks=False,
)
