import jax.numpy as jnp

from voxgym.envs import keywords
from voxgym.envs.gridworld import rules
from voxgym.envs.gridworld.cells import (
    TARGET,
)
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.missions import color_word, compose, kind_word
from voxgym.envs.gridworld.state import GridParams
from voxgym.envs.gridworld.tasks.object_room import ObjectRoom


class PutNear(ObjectRoom):
    """Carry the first object that the mission names, and drop it next to the second."""

    rules = rules.PutNear()
    restart_chunk_share = 1 / 16

    def blueprint(self) -> GridParams:
        size = keywords.integer(self, "size", 6)
        # Each object keeps others out of its 3 x 3 square, so only this many are sure to fit.
        return self.room(fewest=2, most=min((size // 3) ** 2, 18), max_steps=5 * size)

    def layout(self, level: Level) -> None:
        things, count = self.distinct_objects(level), self.numObjs
        moved = level.rand_int(0, count)
        fixed = (moved + level.rand_int(1, count)) % count
        apart, places = jnp.array(True), []
        for number in range(count):
            places.append(level.place(things[number] | TARGET * (moved == number), within=apart))
            apart &= ~level.inside(*places[-1] - 1, *places[-1] + 1)
        level.scatter()
        level.landmarks = jnp.stack(places)[fixed][None]
        first, second = ((color_word(thing), kind_word(thing)) for thing in (things[moved], things[fixed]))
        level.mission = compose("put the", *first, "near the", *second)
