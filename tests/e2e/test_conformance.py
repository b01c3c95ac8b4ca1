"""Scripted cases and real providers' replies, by the black-box tool in ../shared."""

import os
import subprocess
import sys

import pytest

from support import ROOT


@pytest.mark.timeout(900)
@pytest.mark.parametrize("stream", [[], ["--stream"]], ids=["whole", "streamed"])
@pytest.mark.parametrize("kind", ["cases", "hosts", "recordings"])
def test_conformance(shared, tenon, kind, stream):
    done = subprocess.run(
        [sys.executable, shared / "tools" / "conformance", kind, *stream],
        cwd=ROOT,
        env=os.environ | {"TENON": str(tenon.binary)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
