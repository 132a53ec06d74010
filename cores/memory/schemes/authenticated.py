"""Tags but no tree: the sealed engine's GCM for data lines, with unauthenticated timestamps.

A modified or relocated line fails verification. A line replayed together with its old tag and its old
timestamp block is not detected.
"""

from liteseal.cores.memory.engine.core import Engine
from liteseal.cores.memory.engine.gcm import LineGcm
from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.cores.memory.schemes.no_tree import ClearBlocks, FlatTimestamps


def engine(parameters: MemoryParameters, *, taps: bool = False) -> Engine:
    cipher = ClearBlocks(parameters, LineGcm(parameters))
    return Engine(parameters, taps=taps, cipher=cipher, timestamps=FlatTimestamps(parameters, taps=taps))
