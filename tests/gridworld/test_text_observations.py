"""The view in words, and actions by name."""

import pickle

import gymnasium
import numpy as np
import pytest

import voxgym
from voxgym.adapters.text_space import TextSpace
from voxgym.envs.gridworld.cells import (
    BALL,
    BLUE,
    EMPTY,
    GREY_WALL,
    KEY,
    LOCKED_DOOR,
    OPEN_DOOR,
    YELLOW,
    cell,
)
from voxgym.envs.gridworld.descriptions import description_space
from voxgym.envs.gridworld.kinds import NO_KINDS

EMPTY_ROOM = "voxgym/MiniGrid-Empty-5x5-v0"


def test_a_view_is_worded_and_ordered_as_balrog_has_it():
    view = np.full((7, 7), EMPTY, np.uint8)
    view[3, 6], view[3, 2], view[3, 4] = cell(KEY, YELLOW), GREY_WALL, cell(BALL, BLUE)
    view[2, 6] = view[0, 6] = view[6, 6] = view[1, 1] = GREY_WALL
    view[1, 5], view[1, 0], view[4, 5] = cell(OPEN_DOOR), cell(LOCKED_DOOR, BLUE), cell(BALL)
    space = TextSpace(description_space(7, NO_KINDS))
    text = space.tokens.decode(view.ravel())
    assert text.splitlines() == [
        "You carry a yellow key",
        "a wall 1 step left",
        "a wall 3 steps right",
        "a locked blue door 2 steps left and 6 steps forward",
        "a open red door 2 steps left and 1 step forward",
        "a blue ball 2 steps forward",
        "a red ball 1 step right and 1 step forward",
    ]
    assert space.tokens.decode(space.encode(text)) == text
    assert all(space.sample() in space for _ in range(50))
    assert not any(other in space for other in ("a dragon 1 step left", "a red ball 9 steps forward"))
    assert pickle.loads(pickle.dumps(space)) == space


def test_single_and_vector_envs_give_text_and_take_names():
    env = gymnasium.make(EMPTY_ROOM, observation="text")
    envs = gymnasium.make_vec(EMPTY_ROOM, 2, observation="text", autoreset_mode="SameStep", max_steps=2)
    obs, _ = env.reset(seed=0)
    first = "a wall 3 steps forward\na wall 1 step left\na wall 3 steps right\n"
    first += "a green goal 2 steps right and 2 steps forward"
    assert obs["text"] == {"long_term_context": first, "short_term_context": ""}
    assert obs in env.observation_space
    assert env.observation_space.sample() in env.observation_space
    assert env.unwrapped.action_names[:4] == ("turn left", "turn right", "go forward", "pick up")

    envs.reset(seed=0)
    batch = envs.step(["go forward", "turn left"])[0]
    assert batch in envs.observation_space
    assert batch["direction"].tolist() == [0, 3]
    assert batch["text"]["long_term_context"][0] == env.step(" Go  forward\n")[0]["text"]["long_term_context"]
    batch, *_, info = envs.step(["go forward", 6])
    assert info["final_obs"][0]["text"] == env.step(2)[0]["text"]
    assert batch["text"]["long_term_context"] == (first, first)
    with pytest.raises(ValueError, match=r"one of turn left, .* not 'jump'"):
        env.step("jump")


def test_text_is_refused_with_a_bare_image():
    with pytest.raises(ValueError, match="image_only=False"):
        voxgym.make("MiniGrid-Empty-5x5-v0", observation="text", image_only=True)
