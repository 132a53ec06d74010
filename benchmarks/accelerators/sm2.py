"""SM2's study parts and test vector formats for `liteseal cores`.

`sm2_processor` measures the isolated core, `sm2_clock` its maximum frequency, and `sm2_system` the library
from C. `sm2_vectors` runs the known-answer tests.
"""

from liteseal.benchmarks.accelerators.sm2_clock import measure_clock
from liteseal.benchmarks.accelerators.sm2_processor import measure_processor
from liteseal.benchmarks.accelerators.sm2_system import measure_co_design, measure_overlap
from liteseal.benchmarks.accelerators.sm2_vectors import VECTORS

__all__ = ["PARTS", "VECTORS"]

PARTS = [measure_processor, measure_clock, measure_co_design, measure_overlap]
