"""The Python half of wrappers_bench.cc. It answers each line of FOLDER/commands with nanoseconds."""

import io
import math
import statistics
import sys
import time
from pathlib import Path

import numpy as np

import trackd
from trackd import Cars, Output

CARS = 1024


class Race:
    """The recorded race. A tick is what a user's is: it makes its `Cars`, asks, and takes the columns."""

    def __init__(self, folder):
        rows = np.fromfile(folder / "ticks").reshape(-1, 1 + 10 * CARS)
        self.ticks = [(float(row[0]), *row[1:-CARS].reshape(3, CARS, 3), row[-CARS:]) for row in rows]
        saved = io.BytesIO((folder / "states").read_bytes())
        self.states = [saved.read(int.from_bytes(saved.read(8), sys.byteorder)) for _ in range(CARS)]
        self.track = trackd.Local(folder / "long.trackd")
        self.streams = self.track.drive(), self.track.drive()

    def speeds(self):
        stream, wanted = self.streams[0], Output.STATION | Output.TARGET_SPEED
        for _, positions, _, _, _ in self.ticks:
            now = stream.ask(Cars(positions, wanted))
            station_m, speed_mps = now.station_m, now.target_speed_mps
        return station_m[0] + speed_mps.sum()

    def controls(self):
        stream, wanted, states = self.streams[1], Output.STATION | Output.TARGET_SPEED | Output.CONTROLS, self.states
        for time_s, positions, forwards, velocities, yaw_rates_rps in self.ticks:
            now = stream.ask(Cars(positions, wanted, forwards, time_s=time_s, velocities=velocities,
                                  yaw_rates_rps=yaw_rates_rps, states=states))
            station_m, *others = now.station_m, now.target_speed_mps, now.wheel_angle_rad, now.throttle, now.brake
            states = ()
        return station_m[0] + np.sum(others)


def nanoseconds(step, cars):
    """For each car's step, in the median of five rounds."""
    steps, times = max(3000 // cars, 100), []
    for _ in range(5):
        started = time.thread_time_ns()
        for _ in range(steps):
            step()
        times.append((time.thread_time_ns() - started) / (steps * cars))
    return statistics.median(times)


def simulation(track, cars):
    """A pack in which every car has a lidar, and is driven from Python."""
    with trackd.Simulation(trackd.Local(track), [trackd.Driver()] * cars, players=cars, practice_s=0) as pack:
        pack.reset(0, 15 * np.arange(cars))
        return nanoseconds(lambda: pack.step(*vars(pack.observe().advice).values()), cars)


def gymnasium(track, environments, opponents):
    """Only the agents' steps are counted. They drive with noise, so episodes end and start again."""
    from trackd.gym import RaceVectorEnv

    envs = RaceVectorEnv(track, environments, opponents=opponents)
    _, info = envs.reset(seed=0)
    bias = np.random.default_rng(0).normal(0, 0.03, (environments, 2))
    return nanoseconds(lambda: info.update(envs.step(info["expert_action"] + bias)[4]), environments)


def main(folder):
    race = Race(folder)
    with open(folder / "commands") as commands:
        for line in commands:
            name, *numbers = line.split()
            if name in ("speeds", "controls"):
                started = time.thread_time_ns()
                total = getattr(race, name)()
                result = time.thread_time_ns() - started
                assert math.isclose(total, float(numbers[0])), "the answers differ from the core's"
            else:
                timed = {"simulation": simulation, "gymnasium": gymnasium}[name]
                result = timed(folder / "circuit.trackd", *map(int, numbers))
            print(result, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
