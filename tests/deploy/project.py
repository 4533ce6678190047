"""Where things are, and how the tests run programs and read their metrics."""

import os
import subprocess
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
DEPLOY = SOURCE / "deploy"
BUILD = Path(os.environ["TRACKD_BUILD_DIR"])
# The caller's own settings must not reach the programs under test.
ENVIRONMENT = {
    name: value for name, value in os.environ.items()
    if not name.startswith(("TRACKD_", "COMPOSE_", "KUBE")) and not name.lower().endswith("_proxy")
}


def attempt(*words, env={}, **options):
    return subprocess.run([*map(str, words)], capture_output=True, text=True, timeout=400,
                          env=ENVIRONMENT | env, **options)


def run(*words, **options):
    result = attempt(*words, **options)
    assert result.returncode == 0, f"{words}\n{result.stdout}{result.stderr}"
    return result.stdout


def eventually(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"this never came about: {what}"
        time.sleep(0.1)
    return result


def metric_in(page, name):
    """The value of a metric without labels, from the text of /metrics."""
    return float(page.split(f"\n{name} ")[1].split()[0])
