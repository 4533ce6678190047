"""test_simulation.py runs these where Gymnasium is installed, in a folder that has the tracks."""

import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

import trackd
from pages import run_python_steps
from trackd.gym import RaceEnv, RaceVectorEnv

QUICK = {"track": "sample.trackd", "practice_s": 10, "beams": 64}


@pytest.mark.parametrize("options", [{}, {"opponents": 2, "start": "grid"}, {"beams": 0, "driver": "kart"}])
def test_it_passes_gymnasiums_checks_with_no_warning(options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make("trackd/Race-v0", **{**QUICK, **options}).unwrapped)


def masked_alike(ours, theirs):
    """Infos count only where their masks say so."""
    assert set(ours) == set(theirs)
    for name in (name for name in ours if not name.startswith("_")):
        mask = theirs["_" + name]
        assert ours["_" + name].tolist() == mask.tolist(), name
        if name == "final_info":
            masked_alike(ours[name], theirs[name])
        else:
            assert data_equivalence(list(ours[name][mask]), list(theirs[name][mask]), exact=True), name


@pytest.mark.parametrize("mode", AutoresetMode)
def test_it_gives_what_gymnasiums_own_vector_of_single_environments_gives(mode):
    options = {**QUICK, "opponents": 1, "step_s": 0.2, "max_episode_steps": 18}
    ours = gymnasium.make_vec("trackd/Race-v0", 3, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec("trackd/Race-v0", 3, "sync", {"autoreset_mode": mode}, **options)
    assert isinstance(ours, RaceVectorEnv) and ours.metadata["autoreset_mode"] == mode
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)

    def compare(call):
        *values, infos = call(ours)
        *expected, expected_infos = call(theirs)
        assert data_equivalence(values, expected, exact=True) and values[0] in ours.observation_space
        masked_alike(infos, expected_infos)
        return values

    compare(lambda envs: envs.reset(seed=7))
    generator, endings = np.random.default_rng(0), np.zeros(2, int)
    for _ in range(60):
        actions = generator.uniform([-0.2, 0.2], [0.6, 1], (3, 2)).astype(np.float32)
        _, _, terminated, truncated = compare(lambda envs: envs.step(actions))
        endings += [terminated.sum(), truncated.sum()]
        if mode == AutoresetMode.DISABLED and (terminated | truncated).any():
            compare(lambda envs: envs.reset(options={"reset_mask": terminated | truncated}))
    assert endings.min() > 0
    compare(lambda envs: envs.reset(seed=[1, None, 3], options={"station_m": 50, "speed_mps": 9}))


def test_the_rewards_of_a_lap_add_up_to_its_length():
    envs = wrappers.RecordEpisodeStatistics(RaceVectorEnv("sample.trackd", 2, practice_s=100, max_episode_steps=2500))
    length_m = trackd.Local("sample.trackd").length_m
    _, info = envs.reset(seed=0, options={"station_m": [10, 0.7 * length_m], "lateral_m": [-2, 1]})
    began_m = info["station_m"]
    assert began_m == pytest.approx([10, 0.7 * length_m], abs=0.5)
    for _ in range(2500):
        observation, rewards, terminated, truncated, info = envs.step(info["expert_action"])
        assert not terminated.any() and (-0.01 < rewards).all()
        assert rewards == pytest.approx(0.02 * observation["motion"][:, 0], rel=0.5, abs=0.02)
    assert truncated.all() and info["episode"]["r"] == pytest.approx(info["distance_m"])
    assert info["distance_m"] == pytest.approx(length_m + (info["station_m"] - began_m) % length_m, abs=1)


def test_contact_leaving_the_road_and_its_end_each_end_an_episode():
    def ending(action, opponents=(), driver="gt", **start):
        env = RaceEnv("straight.trackd", driver=driver, opponents=opponents, practice_s=0, step_s=0.1)
        env.reset(seed=0, options=start)
        for _ in range(300):
            observation, _, terminated, _, info = env.step(action)
            if terminated:
                return [name for name in ("touched", "left_road", "finished") if info[name]], observation
        return None, observation

    assert ending([0, 1], station_m=20)[0] == ["finished"]
    assert ending([0, 1], driver=trackd.Driver(route=trackd.Route(reversed=True)), station_m=150)[0] == ["finished"]
    causes, last = ending([0.2, 0.3], station_m=20)
    assert causes == ["left_road"] and last["road"][0] > 5 and last["motion"][2] > 0  # Positive is right.
    assert ending([0, 1], [trackd.Driver("kart", skill=0.3)], station_m=20, lateral_m=1)[0] == ["touched"]
    assert ending([0, -1], station_m=20, speed_mps=10)[0] is None


def test_bad_calls_are_refused():
    envs = RaceVectorEnv(num_envs=2, **QUICK)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.zeros((2, 2)))
    for options, message in [({"station": 1}, "no option station"), ({"station_m": [1, 2, 3]}, "has the shape")]:
        with pytest.raises(ValueError, match=message):
            envs.reset(options=options)
    envs.reset()
    with pytest.raises(ValueError, match=r"it must be \(2, 2\)"):
        envs.step(np.zeros(2))
    with pytest.raises(trackd.Error, match="not a number"):
        envs.step(np.full((2, 2), np.nan))
    assert envs.step(envs.action_space.sample())[0] in envs.observation_space


def test_the_guide(capsys):
    run_python_steps("gymnasium.md", capsys, tolerance=0.05)
