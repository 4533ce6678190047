"""A real server with the sample circuit as session s. ctest puts the programs on the path."""

import re
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import trackd

EXAMPLES = Path(__file__).resolve().parents[3] / "client/python/examples"

needs_library = pytest.mark.skipif(
    b"__asan_init" in Path(trackd.__file__).with_name("_native").joinpath("libtrackd.so").read_bytes(),
    reason="Python cannot load a library that was built with AddressSanitizer",
)


def ctl(*words):
    return subprocess.run(["trackctl", *map(str, words)], check=True, capture_output=True).stdout


def circle(count=24, radius_m=50):
    """Points that run clockwise as seen from above, from (0, 0, radius)."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return radius_m * np.c_[np.sin(angles), np.zeros(count), np.cos(angles)]


class Server:
    """A trackd process, which can be started again on the same address and data."""

    def __init__(self, folder):
        self.address = "127.0.0.1:0"
        self._folder = folder
        self.start()

    def __getattr__(self, name):
        return getattr(self._process, name)

    def start(self):
        log = self._folder / "log"
        with log.open("w") as errors:
            self._process = subprocess.Popen(
                ["trackd", "--listen", self.address, "--http", "127.0.0.1:0", "--data", self._folder / "data"],
                stderr=errors,
            )
        while not (found := re.search(r'"grpc":"([^"]+)"', log.read_text())):
            assert self.poll() is None, log.read_text()
            time.sleep(0.01)
        self.address = found[1]

    def stop(self):
        self.kill()
        self.wait()

    def restart(self):
        self.stop()
        self.start()


@pytest.fixture
def server(tmp_path, monkeypatch):
    started = Server(tmp_path)
    try:
        monkeypatch.setenv("TRACKD_SERVER", started.address)
        monkeypatch.delenv("TRACKD_TOKEN", raising=False)
        ctl("sample", tmp_path)
        ctl("import", "s", tmp_path / "sample.json")
        yield started
    finally:
        started.stop()


@pytest.fixture
def client(server):
    with trackd.Client("s") as opened:
        yield opened


@pytest.fixture
def ring(server):
    """A client of a session whose track is `circle()`, 10 m wide, with the interfaces 1 to 24."""
    with trackd.Client("ring") as opened:
        opened.create_session()
        opened.add_path(circle(), closed=True)
        yield opened


@pytest.fixture
def local(client):
    """The sample circuit in process."""
    with trackd.Local(client.export_track(format="ship").data) as loaded:
        yield loaded
