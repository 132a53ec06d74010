"""Estimates the remaining time of a list of jobs.

The finished jobs give a rate in seconds per unit of weight. At that rate, the runner's scheduling of the
remaining jobs is simulated, and the latest end time is the estimate.
"""

import heapq
from collections import deque
from collections.abc import Iterable, Mapping


class EtaEstimator:
    """`weights` are in start order. `concurrency` is the number of parallel jobs, or None on a cluster."""

    def __init__(self, weights: Mapping[int, float], concurrency: int | None) -> None:
        self._weights, self._concurrency = weights, concurrency
        self._waiting = deque(weights if concurrency else ())
        self._start_times: dict[int, float] = {}
        self._elapsed_seconds = self._finished_weight = 0.0
        self.record_finished((), 0)

    def record_finished(self, finished: Iterable[int], now: float) -> None:
        """Record that the jobs `finished` ended at `now`, in seconds since the first job started."""
        for job in finished:
            self._finished_weight += self._weights[job]
            self._elapsed_seconds = (
                self._elapsed_seconds + now - self._start_times.pop(job) if self._concurrency else now
            )
        while self._waiting and len(self._start_times) < (self._concurrency or 0):
            self._start_times[self._waiting.popleft()] = now

    def estimate_remaining_seconds(self, now: float) -> float | None:
        """Return the seconds remaining at `now`, or None if no job has finished yet."""
        if not self._finished_weight:
            return None
        rate = self._elapsed_seconds / self._finished_weight
        if not self._concurrency:
            return max(rate * sum(self._weights.values()) - now, 0)
        end_times = sorted(
            max(start + rate * self._weights[job], now) for job, start in self._start_times.items()
        )
        for job in self._waiting:
            heapq.heapreplace(end_times, end_times[0] + rate * self._weights[job])
        return max(end_times, default=now) - now
