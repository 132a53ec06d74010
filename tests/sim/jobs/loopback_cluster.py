"""A Dask cluster on loopback, whose workers are processes that a test can stop."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

HOST = "127.0.0.1"


@contextmanager
def start_loopback_cluster(directory, worker_count):
    """Yield the scheduler's address and the workers. Each has its own working and temporary directory."""
    distributed = pytest.importorskip("distributed", reason="Dask is an optional extra")
    with ExitStack() as stack:
        cluster = distributed.LocalCluster(n_workers=0, host=HOST, dashboard_address=f"{HOST}:0")
        address = stack.enter_context(cluster).scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny", "--nthreads=1"]
        command += [f"--host={HOST}", "--no-dashboard", f"--dashboard-address={HOST}:0"]
        processes = []
        for index in range(worker_count):
            worker_directory = directory / f"worker{index}"
            worker_directory.mkdir()
            environment = os.environ | {
                "PYTHONPATH": str(Path(__file__).parents[3]),
                "TMPDIR": str(worker_directory),
            }
            process = subprocess.Popen(
                command, cwd=worker_directory, env=environment, stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            processes.append(process)
        cluster.wait_for_workers(worker_count, timeout=120)
        yield address, processes
