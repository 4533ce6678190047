"""Races four cars for two laps: python3 bot.py SESSION [VEHICLE]"""

import sys

import numpy as np

from trackd import Cars, Client, Driver, Output

TICK_S = 1 / 60
WANTED = Output.TARGET_SPEED | Output.STEERING | Output.PROGRESS
WANTED |= Output.OFFSET | Output.LINE_OFFSET | Output.WALLS

driver = Driver(sys.argv[2] if len(sys.argv) > 2 else "gt")
with Client(sys.argv[1]) as client, client.drive() as stream:
    grid = client.grid(4, driver)
    car = client.vehicles()[driver.vehicle]
    position, heading = grid.positions, np.arctan2(grid.forwards[:, 0], grid.forwards[:, 2])
    speed, off_line, off_track = np.zeros(4), np.zeros(4), np.zeros(4, int)
    for tick in range(100_000):
        forward = np.stack([np.sin(heading), np.zeros(4), np.cos(heading)], 1)
        ahead_m = 0.6 * car.length_m + 0.2 * speed + 4 * off_line
        cars = Cars(position, WANTED, forward, ahead_m, time_s=tick * TICK_S, drivers=[driver])
        now = stream.ask(cars)
        if now.laps.min() == 2:
            break
        wish = (0.95 * now.target_speed_mps - speed) / TICK_S
        speed += np.clip(wish, -car.braking_mps2, car.drive_mps2) * TICK_S
        heading += np.tan(now.steer_rad) / car.wheelbase_m * speed * TICK_S
        position += forward * speed[:, None] * TICK_S
        position[:, 1] -= now.height_m
        off_line = np.minimum(off_line if tick else np.inf, np.abs(now.line_offset_m))
        off_track += ~now.on_track
for i in np.argsort(now.places):
    print(f"car {i}: {now.laps[i]} laps, best {now.best_lap_s[i]:.2f} s, {off_track[i]} ticks off")
