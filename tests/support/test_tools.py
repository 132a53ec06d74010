import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from liteseal.support import tools
from liteseal.support.errors import InputError, LiteSealError, MissingToolError


def wait_for_exit(pid):
    """Return whether `pid` exits within 10 s. A zombie counts, because a container may have no reaper."""
    for _ in range(500):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return True
        except FileNotFoundError, ProcessLookupError:
            return True
        time.sleep(0.02)
    return False


def test_ctrl_c_terminates_grandchildren():
    with pytest.raises(KeyboardInterrupt):
        with tools.spawn_process(["sh", "-c", "sleep 600 & echo $!; wait"], stdout=subprocess.PIPE) as shell:
            grandchild = int(shell.stdout.readline())
            raise KeyboardInterrupt
    assert wait_for_exit(grandchild)


def test_child_exits_when_parent_is_killed():
    script = (
        "from liteseal.support import tools\n"
        "with tools.spawn_process(['sleep', '600']) as child: print(child.pid, flush=True); child.wait()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        child = int(parent.stdout.readline())
        parent.kill()
    assert wait_for_exit(child)


def test_failure_includes_output_tail():
    with pytest.raises(LiteSealError, match=r"(?s)sh failed with status 3:\n976\n.*1000$"):
        tools.run_command(["sh", "-c", "seq 1000; exit 3"])


def test_missing_tool_error_includes_install_hint():
    with pytest.raises(MissingToolError, match=r"no-such-tool is not installed \(helps\): ask"):
        tools.Tool(("no-such-tool",), "helps", "ask").require()


def test_path_variable_accepts_command_name(monkeypatch):
    monkeypatch.setenv("SOME_SHELL", "sh")
    assert (
        tools.Tool(("no-such-tool",), "", "", path_variable="SOME_SHELL")
        .require()
        .samefile(shutil.which("sh"))
    )


def test_doctor_lists_versions(cli):
    result = cli("doctor", env={"LITESEAL_RENODE": "/absent"})
    lines = {line.split()[0]: line for line in result.stdout.decode().splitlines() if line}
    assert result.returncode == 0
    assert tools.VERILATOR.get_version() in lines["verilator"]
    assert "optional" in lines["renode"] and "conda-forge" in lines["renode"]


@pytest.mark.parametrize("command", [["doctor"], ["cc", "a.c"], ["run", "a.c"]])
def test_missing_cross_compiler_prints_one_error(cli, tmp_path, command):
    (tmp_path / "a.c").write_text("int main(void) { return 0; }\n")
    result = cli(*command, env={"PATH": os.fspath(tmp_path)})
    assert result.returncode == 2
    assert result.stderr.startswith(b"error: ") and result.stderr.count(b"\n") == 1
    assert b"apt-get install gcc-riscv64-unknown-elf" in result.stdout + result.stderr


def test_tool_failure_on_full_disk_names_temporary_directory(monkeypatch):
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0))
    tools.run_command(["true"])
    with pytest.raises(InputError, match=f"cannot write to {tempfile.gettempdir()}: No space left"):
        tools.run_command(["false"], check=False)
