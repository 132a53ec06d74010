"""Proves with Yosys that two Verilog files are equivalent circuits.

Each register and memory is removed, and its pins become ports under its name. The remainder is combinational,
so one SAT query covers every state and every input: can an output, a register's next value or its clock
differ? Logic that is identical in both files is merged first, which keeps the query small.
"""

import shutil

from liteseal.soc.area import YOSYS
from liteseal.support import tools

_EXPOSE_STATE_SCRIPT = """
read_verilog -nomem2reg {name}.v
hierarchy -top core
proc -norom
rename -wire -suffix _register t:$dff
flatten
memory_collect
opt_clean
expose -evert t:$dff t:$mem_v2
rename core {name}
design -stash {name}
"""
_MITER_SCRIPT = """
design -copy-from first first
design -copy-from second second
miter -equiv -flatten first second both
hierarchy -top both
opt
sat -prove trigger 0
"""


def is_equivalent(first, second, work_directory):
    """Return whether module `core` is equivalent in `first` and `second`. Register names must match."""
    files = {"first": first, "second": second}
    for name, path in files.items():
        shutil.copy(path, work_directory / f"{name}.v")
    (work_directory / "proof.ys").write_text(
        "".join(_EXPOSE_STATE_SCRIPT.format(name=name) for name in files) + _MITER_SCRIPT
    )
    return (
        "no model found: SUCCESS!"
        in tools.run_command([YOSYS.require(), "proof.ys"], cwd=work_directory).stdout
    )
