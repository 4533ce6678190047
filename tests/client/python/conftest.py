"""A real server with the sample circuit as session s. ctest puts the programs on the path."""

import re
import subprocess
import time
from pathlib import Path

import pytest

import trackd

EXAMPLES = Path(__file__).resolve().parents[3] / "client/python/examples"


def ctl(*words):
    return subprocess.run(["trackctl", *map(str, words)], check=True, capture_output=True).stdout


@pytest.fixture
def server(tmp_path, monkeypatch):
    log = tmp_path / "log"
    free = "127.0.0.1:0"
    with log.open("w") as errors:
        process = subprocess.Popen(
            ["trackd", "--listen", free, "--http", free, "--data", tmp_path / "data"], stderr=errors
        )
    try:
        while not (found := re.search(r'"grpc":"([^"]+)"', log.read_text())):
            assert process.poll() is None, log.read_text()
            time.sleep(0.01)
        monkeypatch.setenv("TRACKD_SERVER", found[1])
        monkeypatch.delenv("TRACKD_TOKEN", raising=False)
        ctl("sample", tmp_path)
        ctl("import", "s", tmp_path / "sample.json")
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def client(server):
    with trackd.Client("s") as opened:
        yield opened
