"""Fixtures for all tests."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from liteseal.sim.jobs import isolation, runner
from liteseal.support import tools

# Property tests give the same result on every run, regardless of machine load.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
# Most configurations run only briefly, so prefer short build times to simulation speed.
os.environ.setdefault("LITESEAL_QUICK_MODELS", "1")
# A shell sets SIGINT to ignored for background jobs. The commands under test must not inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The markers of the groups that `make test` leaves out. pyproject.toml describes them.
LONG_GROUPS = {"boot", "cpus", "cxx", "formal", "linux", "litex", "ports", "rust", "sampling", "variants"}


def pytest_addoption(parser):
    parser.addoption("--waveforms", type=Path, metavar="DIR", help="write a waveform of each simulated core")
    parser.addoption("--expected-skips", metavar="REGEX", help="fail each skip whose reason does not match")


def pytest_configure(config):
    if directory := config.getoption("--waveforms"):
        from tests.waveforms import WaveformPlugin

        config.pluginmanager.register(WaveformPlugin(directory.absolute()))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if LONG_GROUPS & {marker.name for marker in item.iter_markers()}:
            item.add_marker("long")
            item.add_marker("slow")


def fail_unexpected_skip(report, config):
    pattern = config.getoption("--expected-skips")
    if pattern is not None and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if not re.fullmatch(pattern, reason):
            report.outcome, report.longrepr = "failed", f"unexpected skip: {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return fail_unexpected_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return fail_unexpected_skip((yield), collector.config)


@pytest.fixture
def cli(tmp_path):
    """Runs the `liteseal` command in a subprocess, by default in the test's `tmp_path`."""

    def run(*arguments, stdin=b"", cwd=tmp_path, env=None):
        command = [sys.executable, "-m", "liteseal", *map(str, arguments)]
        return subprocess.run(
            command, input=stdin, cwd=cwd, env=os.environ | (env or {}), capture_output=True
        )

    return run


@pytest.fixture
def in_process_jobs(monkeypatch):
    """Runs local jobs in the test's process, where they see its other patches."""

    def execute_calls(calls, _concurrency):
        return ({index: isolation.execute_call(call)} for index, call in calls.items())

    executor = SimpleNamespace(execute_calls=execute_calls)
    monkeypatch.setattr(runner, "isolation", executor)
    monkeypatch.setattr(runner, "supervisor", executor)


@pytest.fixture(scope="session")
def needs_renode():
    if tools.RENODE.find() is None:
        pytest.skip(f"Renode is not installed: {tools.RENODE.install_hint}")
