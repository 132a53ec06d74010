"""The package works when installed outside the checkout, and does not modify site-packages.

Its dependencies come from the environment that runs the tests, which saves minutes.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from liteseal.support import tools
from liteseal.support.cache import compute_digest

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parent.parent
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
NOT_SHIPPED = ("tests", "docs", "examples", ".ci")


@pytest.fixture(scope="module")
def sources():
    listed = tools.run_command(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT
    )
    return [Path(name) for name in listed.stdout.split("\0") if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def wheel(sources, tmp_path_factory):
    """Built from a git URL, so that it contains only tracked and unignored files."""
    directory = tmp_path_factory.mktemp("a clone")
    for name in sources:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, directory / name)
    git = (
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
    )
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "Everything"]):
        tools.run_command([*git, *arguments], cwd=directory)
    tools.run_command(
        [*PIP, "wheel", "--no-deps", "--no-cache-dir", "--wheel-dir", directory, f"git+{directory.as_uri()}"]
    )
    return next(directory.glob("*.whl"))


def test_wheel_contains_every_source_in_one_package(wheel, sources):
    expected = {
        name if name.parts[0] == "liteseal" else "liteseal" / name
        for name in sources
        if len(name.parts) > 1 and name.parts[0] not in NOT_SHIPPED
    }
    assert {Path(name) for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


def test_commands_work_in_paths_with_spaces(wheel, tmp_path):
    environment, work_directory = tmp_path / "an environment", tmp_path / "some work"
    venv.create(environment, symlinks=True)
    tools.run_command([*PIP, "--python", environment / "bin" / "python", "install", "--no-deps", wheel])
    packages = next(environment.glob("lib/python*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    shutil.copytree(ROOT / "examples", work_directory)
    before = compute_digest(packages)

    def run_liteseal(*arguments):
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        # The dependencies' scripts, which a real installation has in the same directory as `liteseal`.
        variables["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
        result = subprocess.run(
            [environment / "bin" / "liteseal", *arguments],
            cwd=work_directory,
            env=variables,
            capture_output=True,
        )
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout.decode()

    module_path = tools.run_command(
        [environment / "bin" / "python", "-c", "import liteseal.soc as s; print(s.__file__)"],
        cwd=work_directory,
    )
    assert module_path.stdout.startswith(str(packages))
    assert "Hello" in run_liteseal("run", "hello.c")
    assert "crc32" in run_liteseal("bench", "--size", "tiny", "--only", "crc32", "--no-compare-tag-cache")
    assert "detected" in run_liteseal("attack", "spoofing")
    run_liteseal("cores", "--only", "sm3", "--no-area", "--out", "cores")
    assert (work_directory / "cores" / "results.json").is_file()
    run_liteseal("build", "--board", "colorlight-i5", "--until", "verilog", "--out", "board")
    assert any((work_directory / "board").rglob("*.v"))
    assert compute_digest(packages) == before
