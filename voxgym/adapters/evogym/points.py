"""All the points of a world, in Evolution Gym's order. A motion holds only those that are simulated."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from voxgym.core.arrays import Floats, Ints
from voxgym.softbody import Motion, Scene, Shape, has_actuator
from voxgym.softbody.build.mesh import Mesh
from voxgym.softbody.build.scenery import in_order, split
from voxgym.softbody.constants import VOXEL
from voxgym.softbody.scene import RestShape
from voxgym.softbody.sensors import orientation_on_host, rest_shape_of


class WorldPoints:
    """Reads the motions of a scene that was compiled from `shapes`, in the simulator's units.

    Attributes:
        meshes: of the objects, by name. The robots come first.
        spans: where each object's points lie among all.
    """

    def __init__(self, shapes: Sequence[Shape], scene: Scene, start: Motion) -> None:
        shapes = in_order(shapes)
        self.meshes = {shape.name: Mesh(shape) for shape in shapes}
        self.spans = consecutive({name: len(mesh.fixed) for name, mesh in self.meshes.items()})
        at_rest = np.hstack([np.zeros((2, 0)), *(mesh.positions for mesh in self.meshes.values())])
        self._at_rest = np.asfortranarray(at_rest)  # as in Evolution Gym, so that a user's means round alike
        self._places = np.full(at_rest.shape[1], -1)  # in a motion
        for name, points, places in _simulated(shapes, scene):
            self._places[self.spans[name]][points] = places
        self._start, self._last = start, (start, self._positions(start))
        self._rest_shapes: dict[str, RestShape] = {}

    def positions(self, motion: Motion) -> Floats:
        """`[2, points]`, which must not be changed. A task reads one motion many times, so it is kept."""
        if motion is not self._last[0]:
            self._last = motion, self._positions(motion)
        return self._last[1]

    def velocities(self, motion: Motion) -> Floats:
        return self._merged(motion.velocities, np.zeros_like(self._at_rest))

    def orientation(self, motion: Motion, name: str) -> float:
        if name not in self._rest_shapes:
            self._rest_shapes[name] = rest_shape_of(self._positions(self._start)[:, self.spans[name]])
        return orientation_on_host(self.positions(motion)[:, self.spans[name]], self._rest_shapes[name])

    def moved(self, motion: Motion, name: str, by: Floats) -> Motion:
        """With one object that has no fixed points somewhere else."""
        positions = np.array(motion.positions)
        positions[:, self._places[self.spans[name]]] += by[:, None]
        return motion._replace(positions=positions)

    def _positions(self, motion: Motion) -> Floats:
        return self._merged(motion.positions + VOXEL * motion.origin[:, None], self._at_rest.copy("F"))

    def _merged(self, of_motion: Floats, of_terrain: Floats) -> Floats:
        np.copyto(of_terrain, of_motion.take(self._places, axis=1), where=self._places >= 0)
        return of_terrain


def consecutive(counts: dict[str, int]) -> dict[str, slice]:
    ends = zip(counts.items(), accumulate(counts.values()), strict=True)
    return {name: slice(end - count, end) for (name, count), end in ends}


def _simulated(shapes: Sequence[Shape], scene: Scene) -> list[tuple[str, Ints, Sequence[int]]]:
    """For each object that is simulated: which of its points are, and where a motion has them."""
    layout, count = scene.layout, int(scene.body.num_points)
    robot = [
        (shape.name, np.arange(count), range(count)) for shape in shapes[:1] if has_actuator(shape.types)
    ]
    pieces, _ = split(shapes[len(robot) :], layout.target.name if layout.target else None)
    spans = zip(pieces, layout.spans[1:], strict=True)
    return [*robot, *((span.name, piece.points, span.points) for piece, span in spans)]
