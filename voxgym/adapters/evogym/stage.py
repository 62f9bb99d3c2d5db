"""A compiled scene with the names of its objects, which is stepped on the CPU."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import jax
import numpy as np

from voxgym.adapters import forks
from voxgym.adapters.evogym.points import WorldPoints, consecutive
from voxgym.adapters.evogym.world import EvoWorld, shape_of
from voxgym.adapters.packing import Shapes
from voxgym.core import checks
from voxgym.core.arrays import Floats
from voxgym.core.caches import SharedCache
from voxgym.core.jax_internals import compiled_for_short_calls, host_devices
from voxgym.envs.voxel import VoxelState
from voxgym.envs.voxel.compiler import checked_physics, shapes_of
from voxgym.softbody import Motion, Outcome, Physics, Scene, Shape, at_rest, compile_scene, with_one_body
from voxgym.softbody.bodies import checked_robot, has_actuator
from voxgym.softbody.build.compiler import with_rigid_rounds
from voxgym.softbody.build.scenery import in_order
from voxgym.softbody.step import advance_towards, goal_lengths
from voxgym.worlds import FIXED, fields

_MOST_VOXELS_IN_A_KERNEL = 192  # one kernel has one thread

# A scene needs a robot. In a world without one, this takes its place, far out of reach and of sight.
_NO_ROBOT = Shape("", np.array([[FIXED]]), np.zeros((4, 1, 1), bool), -(10**5), 10**5)


class Stage:
    """A world and the scene that it was compiled into, in one arrangement.

    Attributes:
        actions: where each robot's lie among those of all.
    """

    def __init__(self, shapes: Sequence[Shape], scene: Scene, physics: Physics, arrangement: int = 0) -> None:
        self.scene, self._arrangement, self._engine = scene, arrangement, _Engine(scene, physics)
        self.points = WorldPoints(shapes, scene, self.first_state().motion)
        meshes = self.points.meshes.items()
        self.actions = consecutive({name: mesh.num_actions for name, mesh in meshes if mesh.num_actions})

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
        return self._engine.advance(state.motion, goal_lengths(self.scene, state.action))


class _Engine:
    """Makes no JAX array before its first step. A copy can be sent to the stand-in of a forked worker."""

    def __init__(self, scene: Scene, physics: Physics) -> None:
        self._constants = scene, physics
        self._step: Callable[[Motion, Floats], Outcome] | None = None

    def advance(self, motion: Motion, goals: Floats) -> Outcome:
        with jax.enable_x64(goals.dtype == np.float64):
            if self._step is None or forks.generation:
                return forks.on_host(self._load_and_advance, motion, goals)
            motion, folded, blew_up = self._step(motion, goals)  # `on_host` would add a tenth to the time
        return Outcome(Motion(*map(np.array, motion)), folded, blew_up)

    def _load_and_advance(self, motion: Motion, goals: Floats) -> Outcome:
        with jax.enable_x64(goals.dtype == np.float64):
            program = _program(Shapes.of((*self._constants, motion, goals)))
            self._step = partial(program, *jax.device_put(self._constants, host_devices()[0]))
            return self._step(motion, goals)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_step": None}


@SharedCache
def _program(arguments: Shapes) -> Callable[..., Outcome]:
    """In a small world, dispatching each stage of each substep would take a third of the time."""
    step = partial(advance_towards)  # a function of its own, so that dropping it frees what was compiled
    if arguments.tree[0].layout.num_voxels > _MOST_VOXELS_IN_A_KERNEL:
        return jax.jit(step).lower(*arguments.tree).compile()
    return compiled_for_short_calls(step, *arguments.tree)
