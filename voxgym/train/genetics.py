"""A genetic algorithm over robots: a body, and a gait with a phase for each voxel.

Bodies are discrete and must stay connected, which the optimisers of evosax and QDax cannot express.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxgym.envs.voxel.gait import Wave
from voxgym.softbody import has_actuator, is_connected, sample_robot
from voxgym.worlds import H_ACT, V_ACT

_PERIODS = (8.0, 60.0)
_SURVIVING_SHARE = 0.15
_MATERIAL_ODDS = np.array([3, 1, 1, 3, 3]) / 11  # empty, rigid, soft, horizontal, vertical
_BODY_MUTATION_SHARE = 0.5
_MUTATED_VOXELS = 1.5


class Population(NamedTuple):
    bodies: NDArray[np.int64]  # [n, rows, cols]
    phases: NDArray[np.float32]  # [n, rows, cols], in periods
    periods: NDArray[np.float32]  # [n], in steps

    def take(self, indices: Any) -> Population:
        return Population(self.bodies[indices], self.phases[indices], self.periods[indices])

    def in_corners(self) -> Population:
        """Each robot moved to the bottom left of its array.

        A world file holds only a robot's voxels, so one with a margin there would replay from another start.
        """
        bodies, phases = self.bodies.copy(), self.phases.copy()
        for body, own_phases in zip(bodies, phases, strict=True):
            shift = np.argmax(body.any(axis=1)[::-1]), -np.argmax(body.any(axis=0))
            body[:], own_phases[:] = np.roll(body, shift, (0, 1)), np.roll(own_phases, shift, (0, 1))
        return Population(bodies, phases, self.periods)

    def gaits(self, num_actions: int) -> Wave:
        """A wave for each robot, with its actuators' phases first."""
        is_passive = ~np.isin(self.bodies, (H_ACT, V_ACT)).reshape(len(self.bodies), -1)
        order = np.argsort(is_passive, axis=1, kind="stable")[:, :num_actions]
        return Wave(np.take_along_axis(self.phases.reshape(is_passive.shape), order, axis=1), self.periods)


def first_population(rng: np.random.Generator, size: int, shape: tuple[int, int]) -> Population:
    bodies = np.stack([sample_robot(shape, _MATERIAL_ODDS, rng=rng)[0] for _ in range(size)])
    # Travelling waves already move a body, which phases drawn one by one seldom do.
    slopes = rng.uniform(-0.3, 0.3, (2, size, 1, 1))
    phases = (slopes * np.indices(shape)[:, None]).sum(axis=0) + rng.random((size, 1, 1)) * (bodies == V_ACT)
    periods = np.exp(rng.uniform(np.log(_PERIODS[0]), np.log(_PERIODS[1]), size))
    return Population(bodies, phases.astype(np.float32), periods.astype(np.float32)).in_corners()


def next_population(rng: np.random.Generator, population: Population, returns: NDArray[Any]) -> Population:
    """The best robot unchanged, and mutants of the best few."""
    size = len(returns)
    ranking = np.argsort(-returns, kind="stable")
    parents = population.take(ranking[(rng.random(size) ** 2 * _SURVIVING_SHARE * size).astype(int)])
    strengths = np.exp(rng.uniform(np.log(0.01), np.log(0.15), size))
    children = Population(
        np.stack(
            [_mutated(rng, body) if rng.random() < _BODY_MUTATION_SHARE else body for body in parents.bodies]
        ),
        (parents.phases + strengths[:, None, None] * rng.standard_normal(parents.phases.shape)).astype(
            np.float32
        ),
        np.clip(parents.periods * np.exp(strengths * rng.standard_normal(size)), *_PERIODS).astype(
            np.float32
        ),
    )
    children.bodies[0], children.phases[0], children.periods[0] = population.take(ranking[0])
    return children.in_corners()


def _mutated(rng: np.random.Generator, body: NDArray[np.int64]) -> NDArray[np.int64]:
    while True:
        redrawn = rng.random(body.shape) < min(0.5, _MUTATED_VOXELS / body.size)
        mutant = np.where(redrawn, rng.choice(len(_MATERIAL_ODDS), body.shape, p=_MATERIAL_ODDS), body)
        if has_actuator(mutant) and is_connected(mutant):
            return mutant
