"""Which cycles a waveform covers."""

from liteseal.attacks.events import InjectorEvent, ObservedRun
from liteseal.attacks.lab import compute_trace_windows
from liteseal.attacks.plan import TraceWindow


def test_windows_surround_steps_and_fatal_read():
    kinds = {
        100: "step",
        5000: "step",
        6000: "bad-read",
        9000: "bad-read",
        9050: "lock",
        9070: "trap",
        12000: "end",
    }
    run = ObservedRun(None, tuple(InjectorEvent(cycle, kind) for cycle, kind in kinds.items()), origin=50)
    assert compute_trace_windows(run) == (
        TraceWindow(0, 450),
        TraceWindow(4750, 5350),
        TraceWindow(8750, 9420),
    )
