"""Simulates one core in Verilator, without a SoC around it.

Amaranth's own simulator starts at once but runs slowly. This is for the tests and measurements that need
many cycles.
"""

from liteseal.sim.core_model.model import CoreModel

__all__ = ["CoreModel"]
