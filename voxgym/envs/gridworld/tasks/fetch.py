import jax.numpy as jnp
from jax import lax

from voxgym.envs import keywords
from voxgym.envs.gridworld import rules
from voxgym.envs.gridworld.cells import (
    BALL,
    KEY,
    TARGET,
    cell,
)
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.missions import color_word, compose, kind_word
from voxgym.envs.gridworld.state import GridParams
from voxgym.envs.gridworld.tasks.object_room import ObjectRoom

_PHRASES = ("get a", "go get a", "fetch a", "go fetch a", "you must fetch a")


class Fetch(ObjectRoom):
    """Pick up an object of the colour and kind that the mission names. Picking up any other loses."""

    size: int = 8
    numObjs: int = 3

    rules = rules.Fetch()

    def blueprint(self) -> GridParams:
        size = keywords.integer(self, "size", 4)
        return self.room(fewest=1, most=min((size - 2) ** 2 - 1, 256), max_steps=5 * size**2)

    def layout(self, level: Level) -> None:
        shape = (self.numObjs,)
        things = cell(level.rand_int(KEY, BALL + 1, shape), level.rand_int(0, 6, shape))
        wanted = things[0]
        level.place_each(jnp.where(things == wanted, things | TARGET, things))
        level.scatter()
        missions = [compose(phrase, color_word(wanted), kind_word(wanted)) for phrase in _PHRASES]
        level.mission = lax.select_n(level.rand_int(0, len(missions)), *missions)
