"""Fetches sources from the host's configured Debian mirrors.

Large sources that few users need are downloaded on first use instead of at installation. Private package
lists are used, so root is not required and the system is not modified.
"""

import contextlib
import re
from pathlib import Path

from liteseal.support import tools
from liteseal.support.errors import LiteSealError

_APT_CONFIG_DIRECTORY = Path("/etc/apt")


def unpack_package(package: str, work_directory: Path) -> None:
    """Extract `package` into `work_directory`. Extracts nothing if the download fails."""
    with contextlib.suppress(LiteSealError, FileNotFoundError):
        tools.run_command([*_prepare_apt(work_directory), "download", package], cwd=work_directory)
        tools.run_command(["dpkg-deb", "--extract", *work_directory.glob("*.deb"), work_directory])


def unpack_source(package: str, work_directory: Path) -> None:
    """Extract the patched source of `package` to `work_directory`/PACKAGE-VERSION, or nothing on failure."""
    mirrors = work_directory / "mirrors"
    mirrors.mkdir()
    for file in (
        *_APT_CONFIG_DIRECTORY.glob("sources.list"),
        *_APT_CONFIG_DIRECTORY.glob("sources.list.d/*"),
    ):
        (mirrors / file.name).write_text(to_source_mirrors(file.read_text(errors="replace")))
    settings = (f"Dir::Etc::SourceParts={mirrors}", f"Dir::Etc::SourceList={work_directory / 'none'}")
    with contextlib.suppress(LiteSealError, FileNotFoundError):
        tools.run_command([*_prepare_apt(work_directory, *settings), "source", package], cwd=work_directory)


def to_source_mirrors(text: str) -> str:
    """Convert the apt sources list `text`, in one-line or deb822 format, from `deb` to `deb-src`."""
    text = re.sub(r"(?mi)^Types:.*", "Types: deb-src", text)
    return re.sub(r"(?m)^\s*deb(?=\s)", "deb-src", text)


def _prepare_apt(work_directory: Path, *settings: str) -> list[str]:
    (work_directory / "lists" / "partial").mkdir(parents=True)
    settings = (f"Dir::State::Lists={work_directory / 'lists'}", f"Dir::Cache={work_directory}", *settings)
    apt = ["apt-get", "-qq", *(word for setting in settings for word in ("-o", setting))]
    tools.run_command([*apt, "update"], check=False)
    return apt
