import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from liteseal.sim.jobs import cluster
from liteseal.sim.jobs.runner import Job, Runner
from liteseal.support.errors import InputError
from tests.sim.jobs.loopback_cluster import start_loopback_cluster
from tests.sim.jobs.test_runner import (
    ROOT,
    assert_cleaned_up,
    hang_in_subprocess,
    raise_input_error,
    wait_until,
)

pytestmark = pytest.mark.slow


def square_or_hang_once(number, marker_path):
    if number == 0 and not marker_path.exists():
        hang_in_subprocess(marker_path)
    return number * number, tempfile.gettempdir()


def test_jobs_of_killed_worker_are_retried(tmp_path):
    marker_path = tmp_path / "marker"
    jobs = [Job(str(number), square_or_hang_once, (number, marker_path)) for number in range(4)]
    with ThreadPoolExecutor() as pool, start_loopback_cluster(tmp_path, worker_count=2) as (address, workers):
        study = pool.submit(Runner(scheduler=address).run, [*jobs, Job("invalid", raise_input_error)])
        wait_until(marker_path.exists)
        busy_index = int(str(tmp_path / "worker1") in marker_path.read_text())
        workers[busy_index].kill()
        *squares, failed = study.result(timeout=120)
    assert [job.get_value()[0] for job in squares] == [0, 1, 4, 9]
    assert Path(squares[0].get_value()[1]).parent == tmp_path / f"worker{1 - busy_index}"
    assert isinstance(failed.error, InputError)
    assert_cleaned_up(marker_path)


def test_worker_rejects_different_sources_and_cancels_on_ctrl_c(tmp_path, monkeypatch):
    marker_path = tmp_path / "marker"
    with start_loopback_cluster(tmp_path, worker_count=1) as (address, _):
        monkeypatch.setattr(cluster, "compute_source_digest", lambda: "another")
        (failed,) = Runner(scheduler=address).run([Job("pid", os.getpid)])
        assert "has different LiteSeal sources" in str(failed.error)

        script = (
            "from tests.sim.jobs.test_runner import *;"
            f"Runner(scheduler={address!r})"
            f".run([Job('hang', hang_in_subprocess, (Path({str(marker_path)!r}),))])"
        )
        with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stderr=subprocess.DEVNULL) as study:
            wait_until(marker_path.exists)
            study.send_signal(signal.SIGINT)
        assert_cleaned_up(marker_path)


def test_invalid_scheduler_address_is_rejected():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="--scheduler"):
        Runner(scheduler="nonsense://127.0.0.1").run([Job("pid", os.getpid)])
