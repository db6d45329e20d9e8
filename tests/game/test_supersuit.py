"""SuperSuit's wrappers on a learning environment."""

import copy

import numpy as np
import pytest
import supersuit as ss

from footfall.components import Team
from footfall.game import FootfallError, Level
from tests.game.test_learning import EAST, SEEKERS, env_of, go_east, in_lanes, play_out, started

WRAPPERS = {
    "black_death": ss.black_death_v3,
    "frame_skip": lambda env: ss.frame_skip_v0(env, 2),
    "random frame_skip": lambda env: ss.frame_skip_v0(env, (1, 3)),
    "normalize_obs": ss.normalize_obs_v0,
    "frame_stack": ss.frame_stack_v1,
    "agent_indicator": ss.agent_indicator_v0,
    "clip_actions": ss.clip_actions_v0,
    "clip_reward": ss.clip_reward_v0,
    "delay_observations": lambda env: ss.delay_observations_v0(env, 2),
    "dtype": lambda env: ss.dtype_v0(env, np.float64),
    "flatten": ss.flatten_v0,
    "max_observation": lambda env: ss.max_observation_v0(env, 2),
    "pad": lambda env: ss.pad_action_space_v0(ss.pad_observations_v0(env)),
    "reshape": lambda env: ss.reshape_v0(env, (2, 9)),
    "sticky_actions": lambda env: ss.sticky_actions_v0(env, 0.5),
    "death outside": lambda env: ss.black_death_v3(ss.frame_skip_v0(ss.normalize_obs_v0(env), 2)),
    "death inside": lambda env: ss.normalize_obs_v0(ss.frame_skip_v0(ss.black_death_v3(env), 2)),
}
ENDINGS = {
    "out of time": None,
    "some are done": lambda sim, group: group.distances_walked > 1.5,
    "all are done": lambda sim, group: group.distances_walked > 0.5,
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapper_plays_episodes_to_their_end_within_its_spaces(wrapper, ending):
    env = WRAPPERS[wrapper](env_of(in_lanes, done=ENDINGS[ending]))
    for seed in (1, None):
        seen = [env.reset(seed=seed)[0]]
        while env.agents and len(seen) < 20:
            seen.append(go_east(env)[0])
        assert (env.agents, env.unwrapped.agents, len(seen) > 3) == ([], [], True)
        for observations in seen:
            assert all(env.observation_space(k).contains(it) for k, it in observations.items())


def test_vector_environments_go_on_from_one_episode_to_the_next():
    env = ss.black_death_v3(env_of(in_lanes, done=ENDINGS["some are done"]))
    both = ss.concat_vec_envs_v1(ss.pettingzoo_env_to_vec_env_v1(env), 2)
    both.reset(seed=1)
    ends = [both.step(np.tile(EAST, (6, 1)))[2].all() for _ in range(32)]
    assert np.flatnonzero(ends).tolist() == [15, 31]


def test_a_step_without_actions_after_the_end_changes_nothing():
    with pytest.raises(FootfallError, match="reset"):
        env_of().step({})
    play_out(env := started())
    before = env.sim.state_hash()
    assert env.step({}) == copy.deepcopy(env).step({}) == ({}, {}, {}, {}, {})
    assert env.sim.state_hash() == before


def test_the_wrappers_random_numbers_follow_the_seed_and_leave_the_run_alone():
    one, same, other = (started(seed=seed) for seed in (1, 1, 2))
    first = one.np_random.random()
    assert one.sim.state_hash() == same.sim.state_hash()
    assert first == same.np_random.random() != other.np_random.random()
    assert first != np.random.default_rng(1).random()
    assert copy.deepcopy(one).np_random.random() == one.np_random.random()


@pytest.mark.parametrize(("speed", "top"), [(0.1, 10), (1.4, 10), (30, 80)])
def test_the_default_bounds_hold_a_learners_own_speed_and_clip_a_hard_push(speed, top):
    def runway(sim):
        sim.spawn((500, 5), Team("seekers"), speed=speed)

    env = started(runway, level=Level(1000, 10))
    space = env.observation_space("seekers_0")
    assert go_east(env)[0]["seekers_0"][0] == pytest.approx(speed)
    env.sim.agents[0].push((-500, 0))
    pushed = go_east(env)[0]["seekers_0"]
    assert (env.sim.agents[0].velocity.x < -top, pushed[0], space.contains(pushed)) == (
        True,
        -top,
        True,
    )


def test_an_observation_of_ones_own_is_unbounded_until_it_is_given_bounds():
    settings = {"observe": lambda sim, group: group.positions}
    assert not env_of(in_lanes, **settings).observation_space("seekers_0").is_bounded("below")
    env = ss.normalize_obs_v0(env_of(in_lanes, observation_bounds=(0, [2, 4]), **settings))
    observations, _ = env.reset()
    assert [observations[name].tolist() for name in SEEKERS] == [[0.5, 0.25], [0.5, 0.75], [0.5, 1]]


@pytest.mark.parametrize("bounds", [3, (1, 1), (0, np.nan), (0, [1, 2, 3]), ("a", "b"), (0, 1, 2)])
def test_bad_bounds_are_named(bounds):
    with pytest.raises(FootfallError, match="observation_bounds"):
        env_of(observation_bounds=bounds)
