"""Runs the commands and examples of the docs.

The first word of a fenced block's info string is its language. `sh` and `python` blocks are run in a
directory that contains examples/, and `c` blocks are compiled. Further words modify that:

    slow        takes long, or needs a board or root: only the commands, flags and syntax are checked
    fragment    is incomplete, and is skipped
    renode      needs Renode
    file=NAME   is written to that file, for the page's later blocks
    output      is the expected output of the preceding block
"""

import ast
import contextlib
import importlib.util
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from liteseal import cli
from liteseal.firmware.toolchain.gcc import build_gcc_command

ROOT = Path(__file__).parent.parent
PAGES = [path.relative_to(ROOT) for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]]
parametrize_pages = pytest.mark.parametrize("page", PAGES, ids=str)
# The pages whose examples belong to a long group.
PAGE_MARKS = {"rust.md": pytest.mark.rust, "device-tutorial.md": pytest.mark.boot}
# These commands forward their arguments to another program.
PASS_THROUGH_COMMANDS = ("cc", "c++", "make", "cmake", "--help", "--version")


@dataclass(frozen=True)
class CodeBlock:
    language: str
    marks: list[str]
    text: str


def iter_code_blocks(page):
    for _, info, text in re.findall(r"^( *)```(.*)\n((?s:.*?))^\1```", (ROOT / page).read_text(), re.M):
        language, *marks = info.split() or [""]
        yield CodeBlock(language, marks, text)


@cache
def get_help_text(command):
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.suppress(SystemExit):
        cli.main([command, "--help"])
    return output.getvalue()


def find_commands(page):
    """Return the arguments of each `liteseal` command line on `page`, in code blocks and inline."""
    scripts = "\n".join(block.text for block in iter_code_blocks(page) if block.language == "sh").replace(
        "\\\n", " "
    )
    inline = re.findall(r"`(liteseal [^`]+)`", (ROOT / page).read_text())
    lines = re.findall(r"(?:^|[|&;] *)(?:\.venv/bin/)?(liteseal [^|&;\n]+)", scripts, re.M)
    return [shlex.split(line, comments=True)[1:] for line in lines + inline]


@parametrize_pages
def test_commands_and_flags_exist(page):
    for command, *words in find_commands(page):
        if command not in PASS_THROUGH_COMMANDS and not command.isupper():
            assert command in cli.COMMANDS
            options = words[: words.index("--")] if "--" in words else words
            for flag in (word.partition("=")[0] for word in options if word.startswith("--")):
                assert re.search(rf"{re.escape(flag)}(?![\w-])", get_help_text(command)), (
                    f"liteseal {command} {flag}"
                )
    scripts = "\n".join(block.text for block in iter_code_blocks(page) if block.language == "sh")
    targets = re.findall(r"^make ([a-z-]+)", scripts, re.M)
    targets += re.findall(r"`make ([a-z][a-z-]*)", (ROOT / page).read_text())
    rule_targets = re.findall(r"^(\w[\w -]*):(?!=)", (ROOT / "Makefile").read_text(), re.M)
    assert set(targets) <= set(" ".join(rule_targets).split())
    for block in iter_code_blocks(page):
        if block.language == "python" and "fragment" not in block.marks:
            ast.parse(block.text)


@parametrize_pages
def test_link_targets_exist(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", (ROOT / page).read_text())
    assert [target for target in targets if not (ROOT / page).parent.joinpath(target).exists()] == []


def read_public_modules():
    section = (ROOT / "docs/reference/python.md").read_text().partition("\n## Public modules\n")[2]
    return set(re.findall(r"`(liteseal\.[\w.]+)`", section))


def test_public_modules_exist():
    assert read_public_modules()
    assert [name for name in read_public_modules() if not importlib.util.find_spec(name)] == []


@parametrize_pages
def test_examples_import_only_public_modules(page):
    public = read_public_modules()
    for block in iter_code_blocks(page):
        for module, names in re.findall(r"^from (liteseal\S*) import (.+)", block.text, re.M):
            assert module in public or {f"{module}.{name}" for name in names.split(", ")} <= public, module


def build_block_command(block):
    if block.language == "c":
        return build_gcc_command(
            ["-Wall", "-Wextra", "-Werror", "-x", "c", "-c", "-", "-o", os.devnull]
        ), block.text
    interpreters = {"sh": ["bash", "-e", "-o", "pipefail", "-c"], "python": [sys.executable, "-c"]}
    return [*interpreters[block.language], block.text], ""


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [pytest.param(page, marks=PAGE_MARKS.get(page.name, ()), id=str(page)) for page in PAGES]
)
def test_examples_run(page, tmp_path, request):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    }
    output = None
    for block in iter_code_blocks(page):
        if "output" in block.marks:
            assert output == block.text
        elif names := [mark.removeprefix("file=") for mark in block.marks if mark.startswith("file=")]:
            (tmp_path / names[0]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / names[0]).write_text(block.text)
        elif block.language in ("sh", "python", "c") and not {"slow", "fragment"} & set(block.marks):
            if "renode" in block.marks:
                request.getfixturevalue("needs_renode")
            command, stdin = build_block_command(block)
            result = subprocess.run(
                command, input=stdin.encode(), cwd=tmp_path, env=environment, capture_output=True
            )
            assert result.returncode == 0, f"{block.text}\n{result.stderr.decode(errors='replace')}"
            output = result.stdout.decode(errors="replace")
