"""Runs the tests of the scripts that need no browser, which are in tests/scripts/."""

import shutil
import subprocess
from pathlib import Path

import pytest

TESTS = sorted((Path(__file__).parent / "scripts").glob("*.test.mjs"))


@pytest.mark.parametrize("path", TESTS, ids=lambda path: path.name)
def test_in_node(path):
    if not shutil.which("node"):
        pytest.skip("Node was not found")
    run = subprocess.run(["node", "--test", path], capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout + run.stderr
