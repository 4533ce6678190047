"""Runs the tutorials from their pages, and compares the output that they show."""

import subprocess

from conftest import needs_library
from pages import run_python_steps, same_output, steps


def test_only_last_digits_may_differ():
    assert same_output("lap 2 in  35.79 s", "lap 2 in 35.78 s\n")
    for other in ("lap 2 in 35.90 s", "lap 3 in 35.78 s", "lap 2 in 35.78 s\nwarning", ""):
        assert not same_output(other, "lap 2 in 35.78 s\n")


def test_from_a_mesh_to_racing_bots(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    for commands, shown in steps("tutorial.md", "sh"):
        ran = subprocess.run(
            ["sh", "-ec", commands], cwd=folder, capture_output=True, text=True, timeout=120
        )
        assert ran.returncode == 0, commands + ran.stderr
        # Cars at the limit of their tyres make much of a last digit.
        tolerance = 0.03 if commands.startswith("trackbot") else 1e-3
        assert same_output(ran.stdout, shown, tolerance), f"{commands}printed:\n{ran.stdout}"


def test_a_track_from_code(server, capsys):
    run_python_steps("tutorial-code.md", capsys)


@needs_library
def test_the_python_guide(server, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # It has the sample files.
    run_python_steps("python.md", capsys, tolerance=0.03)
