import os
import stat
from pathlib import Path

import pytest

from liteseal.support.errors import InputError
from liteseal.support.outputs.file import OutputFile, read_header
from liteseal.support.outputs.policy import DEFAULT_POLICY
from tests.support.outputs.test_directory import FORCE, PEM_KEY, limit_file_size, read_tree


def create_output(path, policy=DEFAULT_POLICY):
    return OutputFile(path, "a sample", lambda file: read_header(file).startswith(b"sample"), policy)


def test_only_same_kind_or_empty_file_is_replaced(tmp_path):
    path = tmp_path / "file"
    path.touch()
    create_output(path).write("sample 1")
    create_output(path).write("sample 2")
    assert path.read_text() == "sample 2"
    path.write_text("user")
    with pytest.raises(InputError, match=r"is not a sample.*--force"):
        create_output(path).check()
    create_output(path, FORCE).write("sample 3")
    assert read_tree(tmp_path) == {"file": "sample 3"}


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("rot.c", b"", "a source"),
        ("top.v", b"module top;", "a source"),
        ("owner", PEM_KEY.encode(), "a key"),
        ("owner", PEM_KEY.encode("utf-16"), "a key"),
        ("owner", bytes.fromhex("30770201010420") + bytes(112), "a key"),
        ("secret", b"ab" * 32 + b"\r\n", "a key"),
        ("input", b"sample", "one of the inputs"),
    ],
)
def test_force_spares_inputs_sources_and_keys(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "link").symlink_to(name)
    for path in (tmp_path / name, tmp_path / "link"):
        with pytest.raises(InputError, match=f"it is {reason}"):
            create_output(path, FORCE.with_inputs([tmp_path / "input"])).write("new")
    assert (tmp_path / name).read_bytes() == content


def test_pipes_descriptors_and_symlinks_are_preserved(tmp_path):
    pipe, link = tmp_path / "pipe", tmp_path / "link"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        create_output(pipe).write("through the pipe")
        assert reader.read() == "through the pipe"
    link.symlink_to("file")
    create_output(link).write("first")
    with (tmp_path / "file").open("a") as file:
        create_output(Path(f"/dev/fd/{file.fileno()}")).write(", second")
    assert (link.is_symlink(), link.read_text()) == (True, "first, second")


def test_failed_write_names_file_and_keeps_earlier_output(tmp_path):
    output = create_output(tmp_path / "file")
    output.write("sample")
    with (
        limit_file_size(4096),
        pytest.raises(InputError, match=f"cannot write {tmp_path}/file: File too large"),
    ):
        output.write(bytes(5000))
    assert read_tree(tmp_path) == {"file": "sample"}


def test_private_file_stays_private(tmp_path):
    output = create_output(tmp_path / "file")
    for private in (True, False):
        output.write("sample", private=private)
        assert stat.S_IMODE(output.path.stat().st_mode) == 0o600
