"""Text patches for VexRiscv's Verilog.

No copy of the CPU is committed. Each edit is applied to the installed file at build time and specifies the
exact text that it replaces, so a different netlist is rejected and never partly patched.
"""

from typing import NamedTuple


class Edit(NamedTuple):
    """One text replacement. `old` must occur exactly once in the netlist."""

    old: str
    new: str


def _create_bus_error_edit(bus: str) -> Edit:
    # The CPU registers ACK and the data, so the error has to arrive a cycle late too.
    return Edit(
        f"assign {bus}_rsp_payload_error = 1'b0;",
        f"reg {bus}_error_q;\n"
        f"  always @(posedge clk) {bus}_error_q <= {bus}Wishbone_ERR;\n"
        f"  assign {bus}_rsp_payload_error = {bus}_error_q && {bus}_rsp_valid;",
    )


# PROMISE: PRECISE - a load or a fetch that ends with ERR traps on that instruction
BUS_ERRORS = (
    _create_bus_error_edit("iBus"),
    _create_bus_error_edit("dBus"),
    # An error on the last word of a refill marks its line immediately. If latched, it would also mark the
    # next line.
    Edit("lineLoader_hadError <= 1'b1;", "lineLoader_hadError <= !lineLoader_fire;"),
)

# VexRiscv's exception codes have four bits, so none of RISC-V's custom codes fits. This one is unassigned.
MCAUSE_STACK_OVERFLOW = 14

# Only `addi`, `add` and `sub` from sp to sp can overflow, so any other write of sp can switch stacks. The
# `addi` of `la sp` or `li sp` is exempt too. The comparisons are signed, to include a frame that wraps past
# address 0. They have registers on both sides, in the memory stage, and the trap is raised one stage later.
_STACK_LIMIT_CHECK = """\
reg stack_limit_enabled, stack_after_upper_immediate, stack_overflow;
  reg [31:0] stack_previous_sp;
  wire [6:0] stack_opcode = memory_INSTRUCTION[6 : 0];
  wire stack_writes_sp = memory_INSTRUCTION[11 : 7] == 5'd2;
  wire stack_adjusts_sp = stack_writes_sp && memory_INSTRUCTION[19 : 12] == {5'd2, 3'd0}
    && (stack_opcode == 7'h13 || stack_opcode == 7'h33 && !memory_INSTRUCTION[25]);
  always @(posedge clk) begin
    if (reset) stack_limit_enabled <= 1'b0;
    else if (stackLimitWritten) stack_limit_enabled <= stackLimit != 0;
    if (!memory_arbitration_isStuck) stack_previous_sp <= execute_RS1;
    if (memory_arbitration_isValid && !memory_arbitration_isStuck)
      stack_after_upper_immediate <= stack_writes_sp && (stack_opcode == 7'h37 || stack_opcode == 7'h17);
    if (!writeBack_arbitration_isStuck)
      stack_overflow <= stack_limit_enabled && stack_adjusts_sp && !stack_after_upper_immediate
        && $signed(stack_previous_sp) > $signed(stackLimit)
        && $signed(memory_REGFILE_WRITE_DATA) <= $signed(stackLimit);
  end
  """
_DATA_EXCEPTION = "always @(*) begin\n    DBusCachedPlugin_exceptionBus_valid = "

# The trap uses the exception port of loads and stores, which puts the instruction's result in mtval.
STACK_LIMIT = (
    Edit("module VexRiscv (", "module VexRiscv (\n  input [31:0] stackLimit,\n  input stackLimitWritten,"),
    Edit(
        f"{_DATA_EXCEPTION}1'b0;",
        f"{_STACK_LIMIT_CHECK}{_DATA_EXCEPTION}stack_overflow && writeBack_arbitration_isValid;",
    ),
    Edit(
        "DBusCachedPlugin_exceptionBus_payload_code = 4'bxxxx;",
        f"DBusCachedPlugin_exceptionBus_payload_code = 4'd{MCAUSE_STACK_OVERFLOW};",
    ),
)

# `misa` is writable and resets to arbitrary extensions. These edits make it read the constant `isa` port.
_ISA_PORT = Edit("module VexRiscv (", "module VexRiscv (\n  input [31:0] isa,")
CONSTANT_MISA = (
    _ISA_PORT,
    Edit("[31 : 30] = CsrPlugin_misa_base;", "[31 : 30] = isa[31 : 30];"),
    Edit("[25 : 0] = CsrPlugin_misa_extensions;", "[25 : 0] = isa[25 : 0];"),
)

# A compressed instruction may start in the middle of a word, and mtval must hold that address.
HALFWORD_FAULTS = (
    Edit(
        "{IBusCachedPlugin_iBusRsp_stages_1_input_payload[31 : 2],2'b00};",
        "{IBusCachedPlugin_iBusRsp_stages_1_input_payload[31 : 1],1'b0};",
    ),
)

# LiteX connects this output to pause its watchdog under a debugger, but the netlists on PyPI lack it.
HALTED_OUTPUT = (
    Edit("module VexRiscv (", "module VexRiscv (\n  output halted,"),
    Edit("assign debug_resetOut =", "assign halted = DebugPlugin_haltIt;\n  assign debug_resetOut ="),
)


def _create_uncached_range_edit(bus: str) -> Edit:
    wire = f"{bus}CachedPlugin_mmuBus_rsp_physicalAddress"
    b, e, f = (f"({wire}[31 : 28] == 4'b{digit:04b})" for digit in (0xB, 0xE, 0xF))
    return Edit(f"(({b} || {e}) || {f});", f"{wire}[31];")


# The registers are decoded a stage ahead, as the CPU's own are. `time` exists only below machine mode,
# where the runtime could not emulate it.
_MISSING_REGISTERS = """\
reg added_misa, added_mtvec, added_cycle, added_instret, added_time, added_high;
  wire [11:0] added_number = decode_INSTRUCTION[31 : 20] & 12'hf7f;
  always @(posedge clk) if (!execute_arbitration_isStuck) begin
    added_misa <= decode_INSTRUCTION[31 : 20] == 12'h301;
    added_mtvec <= decode_INSTRUCTION[31 : 20] == 12'h305;
    added_cycle <= added_number == 12'hb00 || added_number == 12'hc00;
    added_instret <= added_number == 12'hb02 || added_number == 12'hc02;
    added_time <= added_number == 12'hc01;
    added_high <= decode_INSTRUCTION[27];
  end
  wire [63:0] added_counter = {64{added_cycle}} & CsrPlugin_mcycle | {64{added_instret}} & CsrPlugin_minstret
    | {64{added_time}} & machineTime;
  wire [31:0] added_value = (added_high ? added_counter[63 : 32] : added_counter[31 : 0])
    | {32{added_misa}} & isa | {32{added_mtvec}} & {CsrPlugin_mtvec_base, CsrPlugin_mtvec_mode};
  assign CsrPlugin_csrMapping_allowCsrSignal = added_misa || added_mtvec || execute_CsrPlugin_csr_835
    || !execute_CSR_WRITE_OPCODE && (added_cycle || added_instret
      || added_time && CsrPlugin_privilege != 2'b11);
  assign sleeping = CsrPlugin_inWfi;"""
_COUNT_CYCLES = "CsrPlugin_mcycle <= (CsrPlugin_mcycle + 64'h0000000000000001);"
_READ_REGISTER = "assign CsrPlugin_csrMapping_readDataSignal = CsrPlugin_csrMapping_readDataInit"

# The Linux netlist implements only what a kernel needs. These edits add the machine mode of the other
# variants, so that all share one runtime, and the `time` CSR, which Linux reads too often to emulate.
FULL_MACHINE_MODE = (
    _create_uncached_range_edit("IBus"),
    _create_uncached_range_edit("DBus"),
    _ISA_PORT,
    Edit("module VexRiscv (", "module VexRiscv (\n  input [63:0] machineTime,\n  output sleeping,"),
    Edit("assign CsrPlugin_csrMapping_allowCsrSignal = 1'b0;", _MISSING_REGISTERS),
    Edit(f"{_READ_REGISTER};", f"{_READ_REGISTER} | added_value;"),
    Edit(
        _COUNT_CYCLES,
        f"{_COUNT_CYCLES}\n"
        "    if (execute_CsrPlugin_csr_835 && execute_CsrPlugin_writeEnable)\n"
        "      CsrPlugin_mtval <= CsrPlugin_csrMapping_writeDataSignal;",
    ),
)
