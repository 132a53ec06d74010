"""Runs many independent jobs, on this machine or on a Dask cluster.

A study is a list of simulations that may take hours. The result of a job with a `key` is cached as soon as
the job ends, so a repeated or interrupted study runs only the missing jobs.
"""

import pickle
import sys
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from liteseal.sim.jobs import cluster, isolation, supervisor
from liteseal.sim.jobs.eta import EtaEstimator
from liteseal.support.cache import compute_digest, load_value, store_value
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.tools import get_job_count

_LOG_INTERVAL_SECONDS = 10


@dataclass(frozen=True)
class Job[T]:
    """One call, executed in a separate process whose temporary files are removed afterwards.

    A cluster shares no files with the client, so `function` must be defined at module level, and its
    arguments and result must be picklable and contain file contents, not paths.
    """

    name: str
    function: Callable[..., T]
    arguments: tuple[Any, ...] = ()
    # A digest of everything that the result depends on. A job that has one is run only once.
    key: str | None = None
    # The expected cost, in any unit. Jobs start in descending weight, and the ETA is based on it.
    weight: float = 1


@dataclass(frozen=True)
class JobResult[T]:
    """The value that `job` returned, or the error that it raised."""

    job: Job[T]
    value: T | None = None
    error: LiteSealError | None = None
    cached: bool = False

    def get_value(self) -> T:
        if self.error:
            raise self.error
        return self.value  # type: ignore[return-value]


@dataclass(frozen=True)
class Runner:
    """Runs `jobs` calls at a time (default: one per core), or on the Dask cluster at `scheduler`.

    With `fresh`, cached results are ignored.
    """

    jobs: int | None = None
    scheduler: str | None = None
    fresh: bool = False
    quiet: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"invalid --jobs {self.jobs}: must be at least 1")

    def run[T](
        self, jobs: Sequence[Job[T]], title: str = "running", show_eta: bool = True
    ) -> list[JobResult[T]]:
        """Return one result per job, in the order of `jobs`. A failure stops no other job and is not cached.

        Unset `show_eta` if the weights are poor estimates of the cost.
        """
        finished: dict[int, JobResult[T]] = {}
        # Jobs with equal keys run once. This maps each key to the index of its first job.
        first_with_key: dict[object, int] = {}
        first_indices = [first_with_key.setdefault(job.key or index, index) for index, job in enumerate(jobs)]
        for index in first_with_key.values():
            if not self.fresh and (cached_result := _load_result(jobs[index])):
                finished[index] = cached_result
        pending = sorted(set(first_indices) - set(finished), key=lambda index: (-jobs[index].weight, index))
        if finished and not self.quiet:
            print(f"{title}: {len(finished)} of {len(first_with_key)} cached", file=sys.stderr)
        if pending:
            calls = {index: (jobs[index].function, jobs[index].arguments) for index in pending}
            with (
                _report_progress(
                    title, {index: jobs[index].weight for index in pending}, self, show_eta
                ) as advance,
                closing(self._execute_calls(calls)) as replies,
            ):
                for batch in replies:
                    for index, (value, error) in batch.items():
                        finished[index] = JobResult(jobs[index], value, error)
                        _store_result(finished[index])
                    advance(list(batch))
        outcomes = (finished[index] for index in first_indices)
        return [
            JobResult(job, outcome.value, outcome.error, outcome.cached)
            for job, outcome in zip(jobs, outcomes, strict=True)
        ]

    def estimate_makespan[T](self, jobs: Sequence[Job[T]]) -> float:
        """Return a lower bound on the duration of `run(jobs)`, in the unit of their weights."""
        weights = [job.weight for job in jobs if self.fresh or not _load_result(job)]
        # The size of a cluster is not known before the jobs are submitted.
        concurrency = len(jobs) + 1 if self.scheduler else self.jobs or get_job_count()
        return max([sum(weights) / concurrency, *weights])

    def _execute_calls(self, calls: dict[int, isolation.Call]) -> Generator[dict[int, isolation.Reply]]:
        if self.scheduler:
            return cluster.execute_calls(calls, self.scheduler)
        # Unlike `threading`, this also sees threads that were started through `_thread`.
        is_multithreaded = len(sys._current_frames()) > 1  # noqa: SLF001
        executor = supervisor if is_multithreaded else isolation
        return executor.execute_calls(calls, self.jobs or get_job_count())


def _compute_cache_key[T](job: Job[T]) -> str:
    return compute_digest(job.function.__module__, job.function.__qualname__, job.key)


def _load_result[T](job: Job[T]) -> JobResult[T] | None:
    if job.key is None or (pickled := load_value("results", _compute_cache_key(job))) is None:
        return None
    try:
        return JobResult(job, pickle.loads(pickled), cached=True)
    except AttributeError, ImportError:
        # The pickle refers to a class that does not exist in this version.
        return None


def _store_result[T](finished: JobResult[T]) -> None:
    if finished.job.key is not None and not finished.error:
        store_value("results", _compute_cache_key(finished.job), pickle.dumps(finished.value))


@contextmanager
def _report_progress(
    title: str, weights: dict[int, float], runner: Runner, show_eta: bool
) -> Iterator[Callable[[list[int]], None]]:
    """Yield a callback for newly finished jobs. Draws a bar on a terminal, or else logs periodically."""
    console, quiet = Console(stderr=True), runner.quiet
    estimator = EtaEstimator(weights, None if runner.scheduler else runner.jobs or get_job_count())
    finished_weights: list[float] = []
    start_time = last_log_time = time.monotonic()
    # No refresh thread, because jobs are forked.
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[state]}", markup=False),
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task(title, total=sum(weights.values()), state=f"0/{len(weights)}")
    animated = console.is_terminal and not quiet

    def advance(finished: list[int]) -> None:
        nonlocal last_log_time
        now = time.monotonic()
        finished_weights.extend(weights[index] for index in finished)
        estimator.record_finished(finished, now - start_time)
        state = (
            f"{len(finished_weights)}/{len(weights)}, {timedelta(seconds=round(now - start_time))} elapsed"
        )
        if (
            show_eta
            and (remaining_seconds := estimator.estimate_remaining_seconds(now - start_time) or 0) > 1
        ):
            state += f", about {timedelta(seconds=round(remaining_seconds))} left"
        if animated:
            bar.update(task, completed=sum(finished_weights), state=state, refresh=True)
        elif finished and not quiet and now - last_log_time > _LOG_INTERVAL_SECONDS:
            print(f"{title}: {state}", file=sys.stderr)
            last_log_time = now

    if animated:
        with bar:
            yield advance
    else:
        yield advance
