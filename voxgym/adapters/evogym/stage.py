"""A compiled scene with the names of its objects, which is stepped on the CPU."""

from collections.abc import Sequence
from typing import Self

import jax
import numpy as np

from voxgym.adapters.evogym.engine import Engine
from voxgym.adapters.evogym.points import WorldPoints, consecutive
from voxgym.adapters.evogym.world import EvoWorld, shape_of
from voxgym.core import checks
from voxgym.core.arrays import Ints
from voxgym.envs.voxel import VoxelState
from voxgym.envs.voxel.compiler import checked_physics, shapes_of
from voxgym.softbody import Outcome, Physics, Scene, Shape, at_rest, compile_scene, with_one_body
from voxgym.softbody.bodies import checked_robot, has_actuator
from voxgym.softbody.build.compiler import with_rigid_rounds
from voxgym.softbody.build.scenery import in_order
from voxgym.softbody.constants import ACTUATORS
from voxgym.worlds import CONTRACTILE, FIXED, fields

# A scene needs a robot. In a world without one, this takes its place, far out of reach and of sight.
_NO_ROBOT = Shape("", np.array([[FIXED]]), np.zeros((4, 1, 1), bool), -(10**5), 10**5)


class Stage:
    """A world and the scene that it was compiled into, in one arrangement.

    Attributes:
        actions: where each robot's lie among those of all.
        actuators: for each of a robot's actions, the index of its voxel in the flattened array.
    """

    def __init__(self, shapes: Sequence[Shape], scene: Scene, physics: Physics, arrangement: int = 0) -> None:
        self.scene, self._arrangement, self._engine = scene, arrangement, Engine(scene, physics)
        self.points = WorldPoints(shapes, scene, self.first_state().motion)
        meshes = self.points.meshes.items()
        self.actions = consecutive({name: mesh.num_actions for name, mesh in meshes if mesh.num_actions})
        self.actuators = {name: _actuators(mesh.shape.types) for name, mesh in meshes if mesh.num_actions}

    @classmethod
    def compiled(cls, world: EvoWorld) -> Self:
        """In float64, with every robot driven."""
        shapes_of(world.to_voxgym(), None, allow_slopes=False)  # checks what was changed since it was added
        for obj in world.objects.values():
            if has_actuator(obj.grid):
                with checks.located(fields.object_label(obj.name)):
                    checked_robot(obj.get_structure(), obj.get_connections(), *obj.get_pos())
        shapes = in_order([shape_of(obj) for obj in world.objects.values()])
        first, *others = shapes if shapes and has_actuator(shapes[0].types) else [_NO_ROBOT, *shapes]
        with jax.enable_x64(True):
            scene = with_one_body(compile_scene([first], [others], dtype=np.float64, drive_all=True))
        scene = with_rigid_rounds(scene, scene.layout.most_rigid_rounds)  # so that bodies share a program
        return cls(shapes, scene, checked_physics(Physics(), scene.dtype))

    def first_state(self) -> VoxelState:
        resting = np.ones(max(1, self.scene.body.num_actions), self.scene.dtype)
        return VoxelState(np.int32(0), at_rest(self.scene, self._arrangement), resting, None)  # type: ignore[arg-type]

    def advance(self, state: VoxelState) -> Outcome:
        return self._engine.advance(state.motion, np.asarray(state.action))


def _actuators(types: Ints) -> Ints:
    counts = np.isin(types, ACTUATORS) * (1 + (types == CONTRACTILE))
    return np.repeat(np.arange(types.size), counts.ravel())
