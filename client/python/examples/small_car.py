"""A stand-in for your game's car, for docs/own-car.md. It knows nothing of trackd.

It is a rear-driven single-track model on level ground, with +Y up. Each axle's tyres share their
grip between the pedals and cornering, braking moves load to the front, and the controls act late.
"""

import math
from collections import deque
from collections.abc import Sequence

STEP_S = 1 / 480
GRAVITY_MPS2 = 9.81
TO_FRONT_M, TO_REAR_M, HEIGHT_M = 1.25, 1.35, 0.4  # From the centre of mass.
WHEELBASE_M = TO_FRONT_M + TO_REAR_M
INERTIA_M2 = 1.6  # All forces and the yaw inertia are per kilogram.
LOCK_RAD, STEER_RATE_RPS = 0.6, 3.0


def _axle(load: float, push: float, brake: float, along: float, across: float) -> tuple[float, float]:
    """The force along and across wheels that move at these speeds, and grip with at most `load`."""
    ahead = push - brake * math.tanh(along / 0.1)
    ahead = max(-0.98 * load, min(0.98 * load, ahead))
    slip_rad = math.atan2(across, max(abs(along), 1.0))
    return ahead, -math.sqrt(load**2 - ahead**2) * math.tanh(14 * slip_rad)


class Car:
    def __init__(self, friction: float = 1.1, delay_s: float = 0.05) -> None:
        self.friction = friction
        self.delay_s = delay_s
        self.time_s = 0.0
        self.place((0, 0, 0), (0, 0, 1))

    def place(self, position: Sequence[float], forward: Sequence[float]) -> None:
        """Puts the car down at rest."""
        self.position = [float(value) for value in position]
        self.velocity = [0.0, 0.0, 0.0]
        self.heading_rad = math.atan2(forward[0], forward[2])
        self.yaw_rate_rps = 0.0  # Positive turns right.
        self._wheel_angle_rad = 0.0
        self._acceleration_mps2 = 0.0
        self._controls = (0.0, 0.0, 1.0, False)
        self._pending: deque[tuple[float, tuple[float, float, float, bool]]] = deque()

    @property
    def forward(self) -> list[float]:
        return [math.sin(self.heading_rad), 0.0, math.cos(self.heading_rad)]

    def apply(self, wheel_angle_rad: float, throttle: float, brake: float, reverse: bool) -> None:
        controls = (float(wheel_angle_rad), float(throttle), float(brake), bool(reverse))
        self._pending.append((self.time_s + self.delay_s, controls))

    def step(self, seconds: float) -> None:
        steps = math.ceil(seconds / STEP_S)
        for _ in range(steps):
            while self._pending and self._pending[0][0] <= self.time_s:
                self._controls = self._pending.popleft()[1]
            self._advance(seconds / steps)

    def _advance(self, seconds: float) -> None:
        wanted_rad, throttle, brake, reverse = self._controls
        turn_rad = max(-LOCK_RAD, min(LOCK_RAD, wanted_rad)) - self._wheel_angle_rad
        self._wheel_angle_rad += max(-STEER_RATE_RPS * seconds, min(STEER_RATE_RPS * seconds, turn_rad))
        sin, cos = math.sin(self.heading_rad), math.cos(self.heading_rad)
        along = self.velocity[0] * sin + self.velocity[2] * cos
        across = self.velocity[0] * cos - self.velocity[2] * sin
        front_load = (GRAVITY_MPS2 * TO_REAR_M - self._acceleration_mps2 * HEIGHT_M) / WHEELBASE_M
        push = throttle * min(5.0, 170 / max(abs(along), 1.0)) * (-1 if reverse else 1)

        wheel_sin, wheel_cos = math.sin(self._wheel_angle_rad), math.cos(self._wheel_angle_rad)
        front_across = across + self.yaw_rate_rps * TO_FRONT_M
        rolls, slides = along * wheel_cos + front_across * wheel_sin, front_across * wheel_cos - along * wheel_sin
        ahead, aside = _axle(self.friction * front_load, 0, 7.7 * brake, rolls, slides)
        front = (ahead * wheel_cos - aside * wheel_sin, ahead * wheel_sin + aside * wheel_cos)
        rear_grip = 1.05 * self.friction * (GRAVITY_MPS2 - front_load)
        rear = _axle(rear_grip, push, 3.3 * brake, along, across - self.yaw_rate_rps * TO_REAR_M)

        self._acceleration_mps2 = front[0] + rear[0] - 0.0005 * along * abs(along)
        self.velocity[0] += (self._acceleration_mps2 * sin + (front[1] + rear[1]) * cos) * seconds
        self.velocity[2] += (self._acceleration_mps2 * cos - (front[1] + rear[1]) * sin) * seconds
        self.yaw_rate_rps += (front[1] * TO_FRONT_M - rear[1] * TO_REAR_M) / INERTIA_M2 * seconds
        self.heading_rad += self.yaw_rate_rps * seconds
        self.position[0] += self.velocity[0] * seconds
        self.position[2] += self.velocity[2] * seconds
        self.time_s += seconds
