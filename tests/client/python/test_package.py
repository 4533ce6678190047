"""The wheel, installed outside the checkout, as a user has it."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import trackd
from conftest import EXAMPLES, needs_library
from pages import same_output

pytestmark = needs_library
ROOT = Path(__file__).parents[3]


def run(*command, **options):
    """Without the build's own package on the path."""
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "MYPYPATH")}
    return subprocess.run(command, capture_output=True, text=True, env=environment, **options)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder of a virtual environment that has the wheel, and the system's NumPy, grpcio and protobuf."""
    folder = tmp_path_factory.mktemp("wheel")
    made = run("env", f"TRACKD_PYTHON={sys.executable}", ROOT / "client/python/make-wheel",
               Path(trackd.__file__).parents[1], folder)
    assert made.returncode == 0, made.stderr
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder, check=True)
    done = run(folder / "bin/python", "-m", "pip", "install", "--no-index", "--no-deps", made.stdout.strip())
    assert done.returncode == 0, done.stderr
    return folder


def test_the_wheel_has_the_library_its_notices_and_the_stubs(installed):
    [wheel] = installed.glob("*.whl")
    assert re.fullmatch(r"trackd-[\d.]+-py3-none-linux_\w+\.whl", wheel.name)
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        notices = archive.read("trackd/THIRD-PARTY-NOTICES.txt")
    assert notices == (ROOT / "client/c/THIRD-PARTY-NOTICES.txt").read_bytes()
    project = ROOT / "client/python"
    sources = {path.relative_to(project).as_posix() for path in project.glob("trackd/**/*.py")}
    assert names >= sources | {"trackd/_native/libtrackd.so", "trackd/py.typed", "trackd/v1/model_pb2.pyi"}


def test_the_readmes_example(installed, server, tmp_path):
    readme = (ROOT / "README.md").read_text()
    example, shown = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", readme, re.S).groups()
    assert len([line for line in example.splitlines() if line.strip()]) <= 12
    in_process = """
track = trackd.Local(trackd.Client("s").export_track(format="ship").data)
assert track.query(trackd.Cars(track.grid(1).positions)).errors == {}
assert sys.prefix in trackd._native.library.library()._name
"""
    ran = run(installed / "bin/python", "-c", "import sys, trackd\n" + example + in_process, cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    assert same_output(ran.stdout, shown), ran.stdout


def test_mypy_checks_a_users_program(installed, tmp_path):
    pytest.importorskip("mypy")
    program = '''
import numpy as np
import trackd
from trackd.v1 import drive_service_pb2 as drive

with trackd.Client("s") as client, client.batch() as batch, client.drive() as stream:
    path = client.track().main
    batch.set_node(batch.add_interface([0, 0, 1]), max_speed_mps=None)
    batch.set_line(path.ids, t=path.t[:, 0], max_speed_mps=path.max_speed_mps[:, 0])
    batch.set_node(path.ids[0], max_speed_mps=client.node(1).max_speed_mps)
    speed: float = client.speed(np.zeros(3)).target_speed_mps
    laps: int = trackd.Local("a.trackd").query(trackd.Cars([[0, 0, 0]])).laps.sum()
    answer = client.call(drive.GetSpeedRequest(vehicle="gt"), drive.GetSpeedResponse)
    batch.set_node("seven")  # wrong
    client.optimize(margin="wide")  # wrong
    stream.ask(trackd.Cars([[0, 0, 0]])).throtle  # wrong
    name: str = client.optimize().lap_time_s  # wrong
    hint: str = answer.hint  # wrong
    drive.GetSpeedRequest(vehicle=7)  # wrong
    trackd.Clint  # wrong
'''
    (tmp_path / "program.py").write_text(program)
    cache = Path(trackd.__file__).parents[2] / "mypy-of-a-user"  # In the build's folder. NumPy takes long to read.
    checked = run(installed / "bin/python", "-m", "mypy", "--strict", "--cache-dir", cache, "program.py",
                  EXAMPLES / "bot.py", cwd=tmp_path)
    wrong = [f"program.py:{number}" for number, line in enumerate(program.split("\n"), 1) if line.endswith("# wrong")]
    assert re.findall(r"^(\S+:\d+): error", checked.stdout, re.M) == wrong, checked.stdout + checked.stderr
