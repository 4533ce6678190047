"""Threads that note when their work goes on, so that a test can tell how long a failure held it up."""

import json
import os
import signal
import subprocess
import threading
import time

from project import BUILD, ENVIRONMENT, eventually

LONGEST_S = 300  # Whatever becomes of the test.
BOTS_LONGEST_WAIT_S = 5  # After any failure.


class Worker(threading.Thread):
    def __init__(self):
        super().__init__(daemon=True)
        self.times = []  # When it got on with its work.
        self.failure = None
        self._ends = time.monotonic() + LONGEST_S

    def run(self):
        try:
            self.work()
        except Exception as failure:
            self.failure = failure

    def wanted(self):
        return time.monotonic() < self._ends

    def finish(self):
        self._ends = 0
        self.join(60)
        assert self.failure is None and not self.is_alive(), self.failure

    def longest_wait_s(self, since):
        """It first waits to see the work going on."""
        now = time.monotonic()

        def goes_on():
            assert self.failure is None, self.failure
            return self.times and self.times[-1] > now

        eventually(goes_on, f"{type(self).__name__} goes on", 60)
        times = [since, *(one for one in list(self.times) if one > since)]
        return max(later - earlier for earlier, later in zip(times, times[1:]))


class Bots(Worker):
    """trackbot. Its telemetry comes several times a second, for as long as its cars are answered."""

    CARS = 6

    def __init__(self, address, session, token):
        super().__init__()
        self._telemetry, theirs = os.pipe()
        self._process = subprocess.Popen(
            ["timeout", str(LONGEST_S), BUILD / "bin/trackbot", "--json", session, f"--cars={self.CARS}",
             "--laps=0", f"--telemetry=/dev/fd/{theirs}"],
            env=ENVIRONMENT | {"TRACKD_SERVER": address, "TRACKD_TOKEN": token},
            pass_fds=[theirs], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        os.close(theirs)

    def work(self):
        with open(self._telemetry, "rb", buffering=0) as telemetry:
            while telemetry.read(1 << 16):
                self.times.append(time.monotonic())
        assert not self.wanted(), self._process.stderr.read()

    def finish(self):
        self._ends = 0
        self._process.send_signal(signal.SIGTERM)
        report, errors = self._process.communicate(timeout=60)
        super().finish()
        assert self._process.returncode == 0, errors
        cars = json.loads(report)["cars"]
        assert [(car["off_track_ticks"], car["respawns"]) for car in cars] == [(0, 0)] * self.CARS
