import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from twins import make_ours

import voxgym
from voxgym import EvoWorld
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.solver import solve
from voxgym.envs.gridworld.solver.survey import solvability

RED_KEY = {"r": {"kind": "key", "color": "red"}, "b": {"kind": "box", "contains": {"kind": "key"}}}


def solved(text, task=None, **options):
    """The solver's status, after checking that its actions win."""
    env = make_ours("GridWorld-v0", world=EvoWorld.from_ascii(text, RED_KEY, task))
    env.reset()
    status, actions = env.solve(**options)
    rewards = [env.step(action)[1] for action in actions]
    assert any(rewards) == (status == "solved")
    return status


@pytest.mark.parametrize(
    ("text", "task", "status"),
    [
        (">KXG", None, "solved"),
        (">bXG", None, "solved"),
        (">rXG", None, "unsolvable"),
        (">XKG", None, "unsolvable"),
        (">L.G", None, "unsolvable"),
        (">OOG", None, "solved"),
        (">OOO\n###G", {"max_steps": 99}, "solved"),
        (">..G", {"max_steps": 3}, "solved"),
        (">..G", {"max_steps": 2}, "unsolvable"),
        (">/..", {"goal": "open", "target": "/"}, "solved"),
        (">KO.", {"goal": "fetch", "target": "O"}, "unsolvable"),
        ("O<..K", {"goal": "match", "landmarks": ["K", "O"]}, "unsolvable"),
        ("O>.K", {"goal": "match", "landmarks": ["K", "O"]}, "solved"),
        (">D#/", {"goal": "open_in_order", "landmarks": ["/", "D"]}, "solved"),
        (">..X", {"goal": "go_to", "target": "X"}, "solved"),
    ],
)
def test_small_worlds(text, task, status):
    assert solved(text, task) == status


def test_it_says_when_it_gives_up():
    assert solved(">KXG", effort=1) == "gave up"


@pytest.mark.parametrize(
    "env_id", ["MiniGrid-DoorKey-8x8-v0", "MiniGrid-KeyCorridorS3R3-v0", "MiniGrid-LockedRoom-v0"]
)
def test_levels_cannot_be_won_without_the_key(env_id):
    env = make_ours(env_id)
    for seed in range(10):
        env.reset(seed=seed)
        state = env.state
        assert solve(env.functional, state).status == "solved"
        state.padded_cells[cells.kind_of(state.padded_cells) == cells.KEY] = cells.EMPTY
        assert solve(env.functional, state).status == "unsolvable"


def test_only_version_0_of_the_obstructed_maze_loses_keys():
    def keys_per_level(version):
        env, _ = voxgym.make(f"MiniGrid-ObstructedMaze-2Dlhb-{version}")
        states = jax.vmap(env.reset)(jax.random.split(jax.random.key(0), 500))[1]
        return set((cells.kind_of(states.cells >> 8) == cells.KEY).sum(axis=(1, 2)).tolist())

    assert (keys_per_level("v0"), keys_per_level("v1")) == ({1, 2}, {2})


def test_wandering_obstacles_need_the_keys():
    env = make_ours("MiniGrid-Dynamic-Obstacles-5x5-v0")
    env.reset()
    with pytest.raises(ValueError, match="keys="):
        solve(env.functional, env.state)


@settings(max_examples=25)
@given(st.lists(st.sampled_from("..#LKOrbDX"), min_size=4, max_size=4), st.integers(4, 14))
def test_it_agrees_with_trying_every_action(symbols, max_steps):
    text = ">{}{}\n{}{}G".format(*symbols)
    env = make_ours("GridWorld-v0", world=EvoWorld.from_ascii(text, RED_KEY))
    env.reset()
    frontier, seen, won = [env.state], set(), False
    for _ in range(max_steps):
        frontier, states = [], frontier
        for state, action in ((state, action) for state in states for action in range(6)):
            env.state = state
            _, reward, terminated, *_ = env.step(action)
            won, after = won or reward > 0, env.state.replace(step_count=np.int32(0))
            if (
                not terminated
                and (identity := b"".join(map(bytes, map(np.ravel, jax.tree.leaves(after))))) not in seen
            ):
                seen.add(identity)
                frontier.append(after)
    assert solved(text, {"max_steps": max_steps}) == ("solved" if won else "unsolvable")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (">...", "there is no goal square or other target"),
        (">.#G", "walls or lava cut the agent off from its goal"),
        (">X#G", "walls or lava cut the agent off from its goal"),
        (">rXG", "a locked door bars the way, and no blue key is within reach"),
        (">..G", "no actions win within 2 steps"),
    ],
)
def test_an_unsolvable_world_is_given_its_cause(text, cause):
    world = EvoWorld.from_ascii(text, RED_KEY, {"max_steps": 2})
    assert solvability(world) == ("unsolvable", f"unsolvable: {cause}")
