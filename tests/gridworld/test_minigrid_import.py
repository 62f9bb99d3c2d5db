"""`from_minigrid` refuses an env that its world would play differently from."""

import gymnasium
import pytest
from minigrid.core.world_object import Ball, Wall, WorldObj
from minigrid.envs import EmptyEnv

import voxgym


def started(env, thing=None):
    env.reset(seed=0)
    env.grid.set(2, 2, thing)
    return env


def test_a_reward_or_observation_of_its_own_is_refused():
    class Generous(EmptyEnv):
        def _reward(self):
            return 10

    class Blind(EmptyEnv):
        def gen_obs_grid(self, agent_view_size=None):
            grid, seen = super().gen_obs_grid(agent_view_size)
            return grid, seen & False

    patched = EmptyEnv()
    patched._reward = lambda: 1
    for env, cause in ((Generous(), "_reward"), (patched, "_reward"), (Blind(), "gen_obs_grid")):
        with pytest.raises(ValueError, match=f"rules of its own in `{cause}`"):
            voxgym.from_minigrid(started(env))
        assert voxgym.from_minigrid(env, goal="reach") == voxgym.from_minigrid(started(EmptyEnv()))


def test_an_object_that_behaves_in_its_own_way_is_refused():
    class Curtain(Wall):
        def can_overlap(self):
            return True

    class Shiny(Ball):
        def render(self, img):
            img[...] = 255

    for thing, cause in ((Curtain(), "Curtain.*can_overlap"), (WorldObj("ball", "red"), "WorldObj.*type")):
        with pytest.raises(ValueError, match=cause):
            voxgym.from_minigrid(started(EmptyEnv(), thing), goal="reach")
    shiny, plain = (voxgym.from_minigrid(started(EmptyEnv(), ball)) for ball in (Shiny(), Ball()))
    assert shiny == plain


def test_another_view_size_must_be_stated():
    env = started(EmptyEnv(agent_view_size=5))
    with pytest.raises(ValueError, match="pass agent_view_size=5 both"):
        voxgym.from_minigrid(env)
    assert voxgym.from_minigrid(env, agent_view_size=5) == voxgym.from_minigrid(started(EmptyEnv()))


def test_seeds_give_the_levels_of_a_generator_of_ones_own():
    class Scattered(EmptyEnv):
        def _gen_grid(self, width, height):
            super()._gen_grid(width, height)
            self.place_obj(Ball(self._rand_color()))

    env = Scattered(agent_start_pos=None)
    worlds = voxgym.from_minigrid(env, seeds=[7, 3, 7])
    env.reset(seed=3)
    assert worlds[0] == worlds[2] != worlds[1] == voxgym.from_minigrid(env)


def test_seeds_give_the_levels_of_an_id_quietly(capsys):
    worlds = voxgym.from_minigrid("BabyAI-GoToLocal-v0", seeds=range(12), agent_view_size=5)
    assert not capsys.readouterr().out
    env = gymnasium.make("BabyAI-GoToLocal-v0")
    assert [world.task.mission for world in worlds] == [
        env.reset(seed=seed)[0]["mission"] for seed in range(12)
    ]


@pytest.mark.parametrize(
    ("env", "seeds", "cause"),
    [
        ("MiniGrid-Empty-5x5-v0", None, "needs seeds="),
        ("MiniGrid-Empty-5x5-v0", 100, "a list or a range"),
        ("MiniGrid-Empty-5x5-v0", [], "from 1 to"),
        ("MiniGrid-Empty-5x5-v0", [-1], "a seed must be"),
        ("MiniGrid-Nothing-v0", [0], "MiniGrid cannot make"),
        ("CartPole-v1", [0], "not a MiniGrid env"),
    ],
)
def test_bad_seeds_and_ids_are_refused(env, seeds, cause):
    with pytest.raises(ValueError, match=cause):
        voxgym.from_minigrid(env, seeds=seeds)
