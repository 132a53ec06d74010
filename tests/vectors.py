"""Public known-answer vectors. They are not in the repository: LITESEAL_VECTORS names their directory."""

import json
import os
from pathlib import Path

import pytest


def get_vector_directory():
    """Return the directory, or skip the test if LITESEAL_VECTORS is unset. A missing file fails the test."""
    if not (directory := os.environ.get("LITESEAL_VECTORS")):
        pytest.skip("LITESEAL_VECTORS is not set to a directory of public vectors")
    return Path(directory).resolve(strict=True)


def load_cases(name):
    return [json.loads(line) for line in (get_vector_directory() / f"{name}.jsonl").read_text().splitlines()]
