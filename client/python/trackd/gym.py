"""Racing as a Gymnasium environment, in this process. docs/gymnasium.md describes it.

Importing this module registers "trackd/Race-v0", for `gymnasium.make()` and `gymnasium.make_vec()`.
"""

import os
import sys
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from trackd._arrays import Bools, Floats
from trackd._native.episodes import Arrays, Episodes
from trackd._native.local import Local

__all__ = ["RaceEnv", "RaceVectorEnv"]

_Track = Local | bytes | str | os.PathLike[str]
_MAX_EPISODE_STEPS = 15_000


def _spaces_of(episodes: Episodes, render_mode: str | None) -> tuple[Any, Any]:
    if render_mode is not None:
        raise ValueError(f"render_mode is {render_mode!r}; this environment draws nothing")
    observed = spaces.Dict({name: spaces.Box(low, high) for name, (low, high) in episodes.bounds.items()})
    return observed, spaces.Box(-1, 1, (2,), np.float32)


def _checked_actions(actions: ArrayLike, shape: tuple[int, ...]) -> Floats:
    array = np.array(actions, np.float64)
    if array.shape != shape:
        raise ValueError(f"the action has the shape {array.shape}; it must be {shape}")
    return array


def _row(arrays: Arrays, index: int) -> dict[str, Any]:
    return {name: array[index].copy() if array.ndim > 1 else array[index].item() for name, array in arrays.items()}


def _with_masks(infos: Arrays, mask: Bools) -> dict[str, Any]:
    return {**infos, **{"_" + name: mask.copy() for name in infos}}


class RaceEnv(gymnasium.Env[Arrays, ArrayLike]):
    """One agent on a track. It takes the `options` of `RaceVectorEnv`, and has no time limit of its own."""

    metadata: dict[str, Any] = {"render_modes": []}

    def __init__(self, track: _Track, *, render_mode: str | None = None, **options: Any) -> None:
        self._episodes = Episodes(1, track, **options)
        self._started = False
        self.observation_space, self.action_space = _spaces_of(self._episodes, render_mode)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Arrays, dict[str, Any]]:
        super().reset(seed=seed)
        seen = self._episodes.reset({0: self.np_random}, options or {})
        self._started = True
        return _row(self._episodes.observations(seen), 0), _row(self._episodes.infos(seen), 0)

    def step(self, action: ArrayLike) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        if not self._started:
            raise ResetNeeded("call reset() before step()")
        seen, rewards, ended = self._episodes.step(_checked_actions(action, (2,))[None])
        observation, info = _row(self._episodes.observations(seen), 0), _row(self._episodes.infos(seen), 0)
        return observation, float(rewards[0]), bool(ended[0]), False, info

    def close(self) -> None:
        self._episodes.simulation.close()


class RaceVectorEnv(VectorEnv[Arrays, ArrayLike, Any]):
    """`num_envs` agents, each on its own copy of the track with its own opponents.

    The `options` are `driver`, `opponents`, `start`, `step_s`, `delay_s`, `practice_s`, `beams`,
    `arc_rad`, `range_m` and `threads`.
    """

    metadata: dict[str, Any] = {"render_modes": [], "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, track: _Track, num_envs: int = 1, *, max_episode_steps: int | None = _MAX_EPISODE_STEPS,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP, render_mode: str | None = None, **options: Any,
    ) -> None:
        if max_episode_steps is not None and max_episode_steps < 1:
            raise ValueError(f"max_episode_steps is {max_episode_steps}; it must be positive, or None for no limit")
        self.num_envs = num_envs
        self.max_episode_steps = max_episode_steps
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._episodes = Episodes(num_envs, track, **options)
        self.single_observation_space, self.single_action_space = _spaces_of(self._episodes, render_mode)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._generators: dict[int, np.random.Generator] = {}
        self._steps = np.zeros(num_envs, np.int64)
        self._over = np.zeros(num_envs, np.bool_)
        self._all = np.ones(num_envs, np.bool_)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        """One seed gives the environments `seed`, `seed + 1` and so on. `options["reset_mask"]` chooses some."""
        options = dict(options or {})
        mask = np.array(options.pop("reset_mask", np.ones(self.num_envs)), np.bool_)
        if seed is None or isinstance(seed, (int, np.integer)):
            super().reset(seed=None if seed is None else int(seed))
            seed = [None if seed is None else int(seed) + index for index in range(self.num_envs)]
        if mask.shape != (self.num_envs,) or len(seed) != self.num_envs:
            raise ValueError(f"seed and reset_mask must have a value for each of the {self.num_envs} environments")
        for index in np.flatnonzero(mask).tolist():
            if (own := seed[index]) is not None or index not in self._generators:
                self._generators[index] = seeding.np_random(None if own is None else int(own))[0]
        seen = self._restart(mask, options)
        return self._episodes.observations(seen), _with_masks(self._episodes.infos(seen), mask)

    def step(self, actions: ArrayLike) -> tuple[Arrays, Floats, Bools, Bools, dict[str, Any]]:
        if len(self._generators) < self.num_envs:
            raise ResetNeeded("call reset() for every environment before step()")
        restarting = self._over.copy()
        any_restart = np.count_nonzero(restarting) > 0
        if any_restart and self.autoreset_mode == AutoresetMode.DISABLED:
            raise ResetNeeded(f"the episode of environment {restarting.argmax()} is over; reset it with reset_mask")
        given = _checked_actions(actions, (self.num_envs, 2))
        if any_restart:
            given[restarting] = 0
        seen, rewards, terminated = self._episodes.step(given)
        self._steps += 1
        if any_restart:
            seen = self._restart(restarting, {})
            rewards[restarting], terminated[restarting] = 0, False
        truncated = self._steps >= (self.max_episode_steps or sys.maxsize)
        self._over = terminated | truncated
        final: dict[str, Any] = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and self._over.any():
            over, observations = self._over.copy(), self._episodes.observations(seen)
            last = np.array([_row(observations, i) if ended else None for i, ended in enumerate(over)], object)
            final = {"final_obs": last, "_final_obs": over, "_final_info": over.copy(),
                     "final_info": _with_masks(self._episodes.infos(seen), over)}
            seen = self._restart(over, {})
        infos = _with_masks(self._episodes.infos(seen), self._all)
        return self._episodes.observations(seen), rewards, terminated, truncated, {**infos, **final}

    def close_extras(self, **unused: Any) -> None:
        if hasattr(self, "_episodes"):  # It is also called on one whose options were refused.
            self._episodes.simulation.close()

    def _restart(self, mask: Bools, options: dict[str, Any]) -> Any:
        generators = {index: self._generators[index] for index in np.flatnonzero(mask).tolist()}
        seen = self._episodes.reset(generators, options)
        self._steps[mask], self._over[mask] = 0, False
        return seen


gymnasium.register(
    "trackd/Race-v0",
    entry_point="trackd.gym:RaceEnv",
    vector_entry_point="trackd.gym:RaceVectorEnv",
    max_episode_steps=_MAX_EPISODE_STEPS,
)
