"""The methods with which Evolution Gym's envs read their simulation."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from voxgym.adapters.evogym.sim import EvoSim
from voxgym.core.arrays import Floats, Ints
from voxgym.softbody.sensors import SIGHT


class Readers:
    """Reads `sim`. Lengths are in voxels for an `EvoGymBase`; for the 32 tasks a voxel is 0.1."""

    _sim: EvoSim
    _voxel_length: ClassVar[float] = 1.0

    @property
    def sim(self) -> EvoSim:
        """The simulation, which always counts in voxels."""
        return self._sim

    def get_actuator_indices(self, robot_name: str) -> Ints:
        """For each action, the index of its voxel in the robot's flattened array."""
        return self.sim.get_actuator_indices(robot_name)

    def get_dim_action_space(self, robot_name: str) -> int:
        """The number of a robot's actions."""
        return self.sim.get_dim_action_space(robot_name)

    def get_time(self) -> int:
        """The number of steps since the reset."""
        return self.sim.get_time()

    def pos_at_time(self, time: int) -> Floats:
        """`[2, points]` positions of the whole world."""
        return self.sim.pos_at_time(time) * self._voxel_length

    def vel_at_time(self, time: int) -> Floats:
        """`[2, points]` velocities of the whole world."""
        return self.sim.vel_at_time(time) * self._voxel_length

    def object_pos_at_time(self, time: int, object_name: str) -> Floats:
        """`[2, points]` positions of one object."""
        return self.sim.object_pos_at_time(time, object_name) * self._voxel_length

    def object_vel_at_time(self, time: int, object_name: str) -> Floats:
        """`[2, points]` velocities of one object."""
        return self.sim.object_vel_at_time(time, object_name) * self._voxel_length

    def object_orientation_at_time(self, time: int, object_name: str) -> float:
        """How far an object has turned anticlockwise since time 0, from 0 to 2 pi."""
        return self.sim.object_orientation_at_time(time, object_name)

    def get_pos_com_obs(self, object_name: str) -> Floats:
        """`[2]`, an object's centre: the mean of its points."""
        return _mean(self._present_points(object_name)) * self._voxel_length

    def get_vel_com_obs(self, object_name: str) -> Floats:
        """`[2]`, the velocity of an object's centre."""
        return _mean(self.sim.object_vel_at_time(self.get_time(), object_name)) * self._voxel_length

    def get_relative_pos_obs(self, object_name: str) -> Floats:
        """`[2 * points]`, how far an object's points lie from its centre: each x, and then each y."""
        points = self._present_points(object_name)
        return (points - _mean(points)[:, None]).ravel() * self._voxel_length

    def get_ort_obs(self, object_name: str) -> Floats:
        """`[1]`, an object's orientation."""
        return np.array([self.object_orientation_at_time(self.get_time(), object_name)])

    def get_floor_obs(
        self, object_name: str, terrain_list: Sequence[str], sight_dist: int, sight_range: float = SIGHT
    ) -> Floats | None:
        """`[2 * sight_dist + 1]` distances down from an object's centre, in columns a voxel wide.

        Each is to the nearest point of the objects in `terrain_list`, and is at most `sight_range` voxels.
        The result is None if the list is empty.
        """
        return self._clearances(object_name, terrain_list, sight_dist, sight_range, direction=-1)

    def get_ceil_obs(
        self, object_name: str, terrain_list: Sequence[str], sight_dist: int, sight_range: float = SIGHT
    ) -> Floats | None:
        """As `get_floor_obs`, upwards."""
        return self._clearances(object_name, terrain_list, sight_dist, sight_range, direction=1)

    def _present_points(self, name: str) -> Floats:
        return self.sim.object_pos_at_time(self.get_time(), name)

    def _clearances(
        self, name: str, terrain: Sequence[str], reach: int, sight: float, direction: int
    ) -> Floats | None:
        if not len(terrain):
            return None
        centre_x, centre_y = _mean(self._present_points(name))
        x, y = np.concatenate([self._present_points(other) for other in terrain], axis=1)
        borders, gaps = centre_x + (np.arange(-reach, reach + 2)[:, None] - 0.5), direction * (y - centre_y)
        seen = (borders[:-1] < x) & (x < borders[1:]) & (gaps > 0)
        nearest: Floats = np.where(seen, gaps, sight).min(axis=1, initial=sight)
        return nearest * self._voxel_length


def _mean(vectors: Floats) -> Floats:
    """What `mean` gives, in a third of its time."""
    mean: Floats = vectors.sum(axis=1) / vectors.shape[1]
    return mean
