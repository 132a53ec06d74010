"""A Verilog rewrite for Verilator only, which moves each register's next-state logic into its clocked block.

Yosys writes a register as a combinational block that computes `next`, and a separate `register <= next`.
Verilator evaluates such a block whenever any of its inputs may have changed, which for a block that reads
reset is on both edges of every cycle, even with a gated clock. A merged block is evaluated only on the
register's own clock edge. Code that does not match this form exactly is left unchanged.

Bitstreams and exports do not use this rewrite. A test proves with Yosys that the result is equivalent.
"""

import re
from collections import Counter

_MODULE = re.compile(r"^module .*?^endmodule$", re.MULTILINE | re.DOTALL)
_TEMPORARY = r"\\\$\d+ "
_REGISTER = re.compile(rf"^  always (@\(\w+edge [^)\n]+\))\n    (\S+ ?) <= ({_TEMPORARY});\n", re.MULTILINE)
_NEXT_STATE = re.compile(
    rf"^  always @\* begin\n    if \(\S+ \) begin end\n(    ({_TEMPORARY}) = .*\n(?:    .*\n)*)  end\n",
    re.MULTILINE,
)
_DECLARATION = re.compile(rf"^  reg (?:\[\d+:0\] )?({_TEMPORARY});\n", re.MULTILINE)


def merge_clocked_blocks(verilog: str) -> str:
    return _MODULE.sub(lambda module: _merge_module(module[0]), verilog)


def _merge_module(module: str) -> str:
    use_counts = Counter(re.findall(_TEMPORARY, module))
    registers = {match[3]: (match[1], match[2]) for match in _REGISTER.finditer(module)}
    merged = set()

    def to_clocked_block(block: re.Match[str]) -> str:
        body, temporary = block[1], block[2]
        if temporary not in registers:
            return block[0]
        edge, register = registers[temporary]
        assignment = rf"^( +){re.escape(temporary)}(\[[\d:]+\])? = "
        body, count = re.subn(
            assignment, lambda match: f"{match[1]}{register}{match[2] or ''} <= ", body, flags=re.M
        )
        # Its only other uses must be its declaration and the register.
        if use_counts[temporary] != count + 2:
            return block[0]
        merged.add(temporary)
        body = body.removeprefix(f"    {register} <= {register};\n")
        return f"  always {edge} begin\n{body}  end\n"

    module = _NEXT_STATE.sub(to_clocked_block, module)
    module = _REGISTER.sub(lambda match: "" if match[3] in merged else match[0], module)
    return _DECLARATION.sub(lambda match: "" if match[1] in merged else match[0], module)
