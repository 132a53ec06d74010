"""The manifest of an output directory: the files that LiteSeal wrote there, each with its SHA-256."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

MANIFEST_FILE = ".liteseal-manifest"
_FORMAT = 1


@dataclass(frozen=True)
class ManifestEntry:
    # The kind of output that the file belongs to. None if a release without manifests wrote it.
    kind: str | None
    # During a commit, both the earlier digest and the new one, so that a kill leaves no file unowned.
    digests: list[str]


# By path, relative to the directory.
Manifest = dict[str, ManifestEntry]


def read_manifest(directory: Path) -> Manifest:
    """Return the manifest of `directory`, which is empty if absent. Raise `ValueError` if it is invalid."""
    path = directory / MANIFEST_FILE
    if not os.path.lexists(path):
        return {}
    if not path.is_file():
        raise ValueError("not a regular file")
    match json.loads(path.read_bytes()):
        case {"format": file_format, "files": dict(files)} if file_format == _FORMAT:
            return {name: _parse_entry(name, entry) for name, entry in files.items()}
    raise ValueError("unknown format")


def format_manifest(manifest: Manifest) -> str:
    files = {name: asdict(entry) for name, entry in sorted(manifest.items())}
    return json.dumps({"format": _FORMAT, "files": files}, indent=2) + "\n"


def compute_file_digest(path: Path) -> str:
    """Return the SHA-256 of a regular file, or the target of a symbolic link."""
    if path.is_symlink():
        return f"symlink to {path.readlink()}"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _parse_entry(name: str, entry: object) -> ManifestEntry:
    # A manifest may come with a directory from elsewhere, and must not name a file outside it.
    if not Path(name).is_absolute() and ".." not in Path(name).parts:
        match entry:
            case {"kind": str() | None as kind, "digests": list(digests)}:
                return ManifestEntry(kind, digests)
    raise ValueError(f"invalid entry {name!r}")
