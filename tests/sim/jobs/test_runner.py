import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from liteseal.sim.jobs.runner import Job, Runner
from liteseal.support.errors import InputError

ROOT = Path(__file__).parents[3]
SHARED_LOCK = threading.Lock()


@pytest.fixture(autouse=True)
def isolated_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LITESEAL_CACHE", str(tmp_path / "cache"))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and ") Z " not in stat.read_text()


def square_and_log(number, log):
    with log.open("a") as file:
        file.write(f"{number}\n")
    return number * number


def raise_input_error():
    raise InputError("no such thing")


def wait_for_peer(marker_path, peer_marker_path):
    marker_path.touch()
    wait_until(peer_marker_path.exists)


def hang_in_subprocess(marker_path):
    sleeper = subprocess.Popen(["sleep", "600"])
    marker_path.with_suffix(".new").write_text(f"{sleeper.pid} {tempfile.mkdtemp()}")
    marker_path.with_suffix(".new").rename(marker_path)
    sleeper.wait()


def assert_cleaned_up(marker_path):
    pid, directory = marker_path.read_text().split(" ", 1)
    wait_until(lambda: not is_running(pid) and not Path(directory).exists())


def test_jobs_run_concurrently(tmp_path):
    a, b = tmp_path / "a", tmp_path / "b"
    finished = Runner(jobs=2).run([Job("a", wait_for_peer, (a, b)), Job("b", wait_for_peer, (b, a))])
    assert [job.error for job in finished] == [None, None]


def test_failures_are_isolated_and_not_cached():
    jobs = [
        Job("invalid", raise_input_error, key="1"),
        Job("bug", divmod, (1, 0), key="2"),
        Job("crash", os._exit, (3,), key="3"),
        Job("good", pow, (2, 5), key="4"),
    ]
    invalid, bug, crash, good = Runner(jobs=1).run(jobs)
    with pytest.raises(InputError, match="no such thing"):
        invalid.get_value()
    assert "ZeroDivisionError" in str(bug.error)
    assert "status 3" in str(crash.error)
    assert good.get_value() == 32
    assert [job.cached for job in Runner().run(jobs)] == [False, False, False, True]


def test_job_with_key_runs_once(tmp_path):
    log = tmp_path / "log"
    jobs = [Job(f"job {n}", square_and_log, (n, log), key=str(n), weight=n) for n in (1, 2, 2, 3)]
    Runner(jobs=1).run(jobs[:3])
    assert [job.value for job in Runner(jobs=1).run(jobs)] == [1, 4, 4, 9]
    assert log.read_text().split() == ["2", "1", "3"]
    Runner(fresh=True).run(jobs[:1])
    assert log.read_text().split() == ["2", "1", "3", "1"]


def is_shared_lock_held():
    return SHARED_LOCK.locked()


def test_job_does_not_inherit_lock_of_another_thread():
    with SHARED_LOCK, ThreadPoolExecutor() as pool:
        (result,) = pool.submit(Runner().run, [Job("lock", is_shared_lock_held)]).result()
    assert result.get_value() is False


@pytest.mark.slow
@pytest.mark.parametrize("thread_count", [0, 1])
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_study_cleans_up_and_resumes(tmp_path, signal_number, thread_count):
    marker_path = tmp_path / "marker"
    start_thread = "threading.Thread(target=time.sleep, args=[600], daemon=True).start();"
    script = (
        f"from {__name__} import *;"
        f"{start_thread * thread_count}"
        f"Runner(jobs=1).run([Job('a', pow, (2, 3), key='a'),"
        f"Job('b', hang_in_subprocess, (Path({str(marker_path)!r}),))])"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stderr=subprocess.DEVNULL) as study:
        wait_until(marker_path.exists)
        study.send_signal(signal_number)
    assert_cleaned_up(marker_path)
    assert Runner().run([Job("a", pow, (2, 3), key="a")])[0].cached
