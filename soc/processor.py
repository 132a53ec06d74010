"""Describes a CPU, without importing LiteX.

Protection requires the CPU to trap on a bus error instead of continuing with the data on the bus. A CPU is
therefore supported only if it is described here, with the patch that makes it trap. The SoC, the compiler
flags, the runtime and the Renode platform are all derived from this description.
"""

from dataclasses import dataclass, replace

from liteseal.soc.netlist_edits import (
    BUS_ERRORS,
    CONSTANT_MISA,
    FULL_MACHINE_MODE,
    HALFWORD_FAULTS,
    HALTED_OUTPUT,
    MCAUSE_STACK_OVERFLOW,
    STACK_LIMIT,
    Edit,
)
from liteseal.support.errors import LiteSealError


@dataclass(frozen=True)
class Processor:
    name: str
    # LiteX's `cpu_type` and `cpu_variant`.
    litex_type: str
    variant: str
    # Variants that are subsets of this one. A design that requests one of them gets this one.
    replaces: tuple[str, ...]
    # A file of the package pythondata-cpu-TYPE, and the edits that make it trap on a bus error.
    netlist: str
    patch: tuple[Edit, ...]
    # The letters that follow "rv32", and the calling convention.
    extensions: str
    abi: str
    # The instructions that invalidate the CPU's caches, encoded, because an assembler may not support them.
    icache_flush_instruction: int
    dcache_flush_instruction: int
    # The addresses that bypass those caches. Every device must be in this range, and main RAM must not.
    uncached: range
    renode_model: str
    # Whether a debugger can halt it and read memory through it.
    debug: bool = False
    # Whether it has supervisor mode, an MMU and a timer, as Linux needs.
    runs_linux: bool = False
    # Partly implemented extensions. A program's ISA string may include them, but the compiler flags do not.
    partial_extensions: str = ""
    # The privilege modes below machine mode, by their letters in `misa`.
    modes: str = ""

    @property
    def isa(self) -> str:
        return f"rv32{self.extensions}"

    @property
    def misa(self) -> int:
        """The value of the `misa` CSR: XLEN 32, and one bit for each complete extension and each mode."""
        return 1 << 30 | sum(1 << ord(letter) - ord("a") for letter in self.extensions + self.modes)

    @property
    def compiler_flags(self) -> tuple[str, ...]:
        # Under version 2.2 of the ISA, RV32I includes the CSR instructions and fence.i.
        return ("-misa-spec=2.2", f"-march={self.isa}", f"-mabi={self.abi}")

    @property
    def program_flags(self) -> tuple[str, ...]:
        """The compiler flags for programs, in addition to those of the libraries."""
        return () if self.isa == DEFAULT_PROCESSOR.isa else (f"-march={self.isa}",)

    @property
    def constants(self) -> dict[str, int]:
        """The constants that C and assembly code need."""
        return {
            "LITESEAL_EMPTY_INSTRUCTION_CACHE": self.icache_flush_instruction,
            "LITESEAL_EMPTY_DATA_CACHE": self.dcache_flush_instruction,
            "LITESEAL_MCAUSE_STACK_OVERFLOW": MCAUSE_STACK_OVERFLOW,
        }

    def patch_netlist(self, verilog: str) -> str:
        """Return `verilog` patched to trap on bus errors. Raise `LiteSealError` if an edit does not match."""
        for old, new in self.patch:
            if verilog.count(old) != 1:
                raise LiteSealError(
                    f"cannot patch {self.name} to trap on bus errors: its Verilog must contain {old!r} "
                    f"exactly once; install the pythondata-cpu-{self.litex_type} version that liteseal "
                    "requires"
                )
            verilog = verilog.replace(old, new)
        return verilog


VEXRISCV_FULL = Processor(
    name="VexRiscv",
    litex_type="vexriscv",
    variant="full",
    replaces=("standard",),
    netlist="VexRiscv_Full.v",
    patch=(*BUS_ERRORS, *STACK_LIMIT, *CONSTANT_MISA),
    extensions="im",
    abi="ilp32",
    icache_flush_instruction=0x100F,  # fence.i
    dcache_flush_instruction=0x500F,  # VexRiscv's own
    uncached=range(0x8000_0000, 1 << 32),
    renode_model="CPU.VexRiscv",
)

# The only atomic instructions that it implements are lr.w and sc.w, and gcc would also emit the others.
VEXRISCV_IMAC = replace(
    VEXRISCV_FULL,
    variant="imac",
    replaces=(),
    netlist="VexRiscv_IMAC.v",
    patch=(*VEXRISCV_FULL.patch, *HALFWORD_FAULTS),
    extensions="imc",
    partial_extensions="a",
)
VEXRISCV_SECURE = replace(
    VEXRISCV_FULL, variant="secure", replaces=(), netlist="VexRiscv_Secure.v", modes="u"
)
VEXRISCV_LINUX = replace(
    VEXRISCV_FULL,
    variant="linux",
    replaces=(),
    netlist="VexRiscv_Linux.v",
    patch=(*BUS_ERRORS, *STACK_LIMIT, *FULL_MACHINE_MODE),
    extensions="ima",
    runs_linux=True,
    modes="su",
)


def _create_debug_variant(processor: Processor) -> Processor:
    return replace(
        processor,
        variant=f"{processor.variant}+debug",
        replaces=tuple(f"{variant}+debug" for variant in processor.replaces),
        netlist=processor.netlist.replace(".v", "Debug.v"),
        patch=(*processor.patch, *HALTED_OUTPUT),
        debug=True,
    )


# Keyed by the values of --cpu, which are LiteX's variant names.
PROCESSORS = {
    processor.variant: processor
    for base in (VEXRISCV_FULL, VEXRISCV_IMAC, VEXRISCV_SECURE, VEXRISCV_LINUX)
    for processor in (base, _create_debug_variant(base))
}

# The default CPU. All others can run its code, so the libraries and the ROMs are compiled for it.
DEFAULT_PROCESSOR = VEXRISCV_FULL
