import inspect

import gymnasium
import jax
import numpy as np
import pytest
from minigrid.core.world_object import Wall
from twins import MINIGRID_IDS, make_real

import voxgym


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        ("DoorKey-5x5-v0", {"agent_view_size": 6}, "agent_view_size must be an odd integer from 3"),
        ("DoorKey-5x5-v0", {"size": 4}, "size must be an integer from 5"),
        ("DoorKey-5x5-v0", {"size": 10**6}, "size must be an integer from 5 to 1024"),
        ("DoorKey-5x5-v0", {"sise": 9}, "unknown keyword 'sise'; accepted: .*size"),
        ("DoorKey-5x5-v0", {"observation": "rgb"}, "partial, full, rgb_partial.*rgb_full"),
        ("DoorKey-5x5-v0", {"max_steps": 0}, "max_steps must be"),
        ("DoorKey-5x5-v0", {"see_through_walls": "no"}, "true or false"),
        ("MazeS9-v0", {"size": 8}, "odd"),
        ("Empty-5x5-v0", {"agent_start_pos": (0, 1)}, r"agent_start_pos\[0\] must be an integer from 1 to 3"),
        ("PutNear-6x6-N2-v1", {"numObjs": 5}, "numObjs must be an integer from 2 to 4"),
        ("MultiRoom-N6-v0", {"maxNumRooms": 30}, "maxNumRooms must be"),
        ("MultiRoom-N2-S4-v0", {"width": 12, "height": 12, "maxNumRooms": 10}, "from 2 to 4"),
        ("LavaGapS5-v0", {"obstacle_type": "ice"}, "lava.*wall"),
    ],
)
def test_a_bad_keyword_is_refused_with_what_is_accepted(env_id, keywords, message):
    with pytest.raises(ValueError, match=f"MiniGrid-{env_id}: .*{message}"):
        gymnasium.make(f"voxgym/MiniGrid-{env_id}", **keywords)


@pytest.mark.parametrize("env_id", MINIGRID_IDS)
def test_minigrids_constructor_keywords_are_accepted(env_id):
    parameters = inspect.signature(type(make_real(env_id))).parameters.values()
    theirs = {one.name: one.default for one in parameters if one.default is not one.empty}
    env, _ = voxgym.make(env_id, **theirs | gymnasium.registry[env_id].kwargs)
    assert jax.tree.all(jax.tree.map(np.array_equal, env.default_params, voxgym.make(env_id)[1]))


def test_keywords_take_minigrids_classes_and_lists():
    assert (
        "opening" in gymnasium.make("voxgym/MiniGrid-LavaGapS5-v0", obstacle_type=Wall).reset()[0]["mission"]
    )
    assert voxgym.make("MiniGrid-Empty-5x5-v0", agent_start_pos=[3, 2])[1].agent_pos.tolist() == [2, 3]


@pytest.mark.parametrize("action", [-1, 7, 2**31 - 1])
@pytest.mark.parametrize("env_id", ["MiniGrid-GoToDoor-5x5-v0"])
def test_under_jit_an_unknown_action_only_lets_a_step_pass(env_id, action):
    env, params = voxgym.make(env_id)
    _, state = env.reset(key := jax.random.key(0), params)
    _, after, reward, terminated, _ = env.step_env(key, state, action, params)
    assert (reward, terminated) == (0, False)
    assert jax.tree.all(jax.tree.map(np.array_equal, after, state.replace(step_count=1)))


@pytest.mark.parametrize("env_id", MINIGRID_IDS)
def test_a_copy_holds_at_most_4_kb(env_id):
    env, _ = voxgym.make(env_id)
    state = jax.eval_shape(env.reset, jax.random.key(0))[1]
    assert sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(state)) <= 4096
