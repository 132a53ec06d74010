"""Executes calls on an existing Dask cluster.

Workers share no files with the client, so a call must be self-contained. Each worker first compares a digest
of its LiteSeal sources with the client's, because different code would silently produce wrong results.
"""

import asyncio
import pickle
import tempfile
import time
from collections.abc import Generator
from contextlib import closing
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from liteseal.sim.jobs import isolation, supervisor
from liteseal.support.cache import compute_digest
from liteseal.support.errors import InputError, LiteSealError, MissingToolError
from liteseal.support.notices import print_stderr

_CONNECT_TIMEOUT_SECONDS = 10
_LAYERS = ("support", "cores", "soc", "firmware", "sim", "benchmarks", "attacks")


def execute_calls(calls: dict[int, isolation.Call], address: str) -> Generator[dict[int, isolation.Reply]]:
    """Like `isolation.execute_calls`, on the scheduler at `address`. A lost worker's calls are retried."""
    try:
        import distributed
    except ImportError:
        raise MissingToolError("--scheduler needs Dask: pip install 'liteseal[cluster]'") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: cannot connect to a Dask scheduler ({error})") from None
    with client:
        if not client.nthreads():
            print_stderr(f"waiting for a worker to join {address}")
        running = {
            client.submit(
                _execute_on_worker, pickle.dumps(call), compute_source_digest(), pure=False, priority=-order
            ): index
            for order, (index, call) in enumerate(calls.items())
        }
        while running:
            time.sleep(isolation.POLL_INTERVAL_SECONDS)
            yield {running.pop(future): _get_reply(future) for future in list(running) if future.done()}


@cache
def compute_source_digest(top_layer: str = "attacks") -> str:
    """Return a digest of LiteSeal's sources, from the lowest layer up to and including `top_layer`."""
    layers = _LAYERS[: _LAYERS.index(top_layer) + 1]
    return compute_digest(*(Path(import_module(f"liteseal.{layer}").__path__[0]) for layer in layers))


def _get_reply(future: Any) -> isolation.Reply:
    try:
        return pickle.loads(future.result())
    except LiteSealError as error:
        return None, error
    except (Exception, asyncio.CancelledError) as error:
        return None, LiteSealError(f"the cluster failed: {type(error).__name__}: {error}")


def _execute_on_worker(call: bytes, client_digest: str) -> bytes:
    """Return the pickled reply to the pickled `call`, if this worker's sources match `client_digest`."""
    import distributed

    worker = distributed.get_worker()
    if compute_source_digest() != client_digest:
        raise InputError(f"the worker at {worker.address} has different LiteSeal sources: install these")
    task = worker.state.tasks[worker.get_current_task()]
    with (
        tempfile.TemporaryDirectory(dir=worker.local_directory) as directory,
        closing(supervisor.execute_calls({0: pickle.loads(call)}, 1, cwd=directory)) as batches,
    ):
        for replies in batches:
            if replies:
                return pickle.dumps(replies[0])
            if task.state == "cancelled" or worker.status.name == "closed":
                break
    raise RuntimeError("the job was cancelled")
