"""One step of one world: from actions to goal lengths, through the substeps, and back to points."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from voxgym.softbody.arrays import take
from voxgym.softbody.constants import MAX_ACTION, MIN_ACTION, VOXEL
from voxgym.softbody.contact_search import Whereabouts
from voxgym.softbody.layout import Layout
from voxgym.softbody.scene import Motion, Physics, Scene
from voxgym.softbody.substep import Context, Faults, Inputs, Slots, play_step
from voxgym.softbody.terrain import Terrain
from voxgym.softbody.tiles import tiled

ORIGIN_STEP = 5
"""The origin moves by multiples of five voxels, 0.5, which binary numbers hold exactly."""


class Outcome(NamedTuple):
    """A step that fails in either way is abandoned, and leaves the motion as it was."""

    motion: Motion
    self_collision: Array  # bool[]
    blew_up: Array  # bool[], a value that is not finite, or a voxel torn to three times its size


def require_dtype(dtype: np.dtype[Any]) -> None:
    if jax.dtypes.canonicalize_dtype(dtype) != dtype:
        raise ValueError(
            f'dtype="{dtype}" needs JAX\'s 64-bit mode: set JAX_ENABLE_X64=1, '
            'or call jax.config.update("jax_enable_x64", True) first'
        )


def at_rest(scene: Scene, arrangement: ArrayLike = 0) -> Motion:
    """The motion that an episode starts from."""
    arrangement = jnp.asarray(arrangement, jnp.int32)
    positions = jnp.concatenate([scene.body.positions, jnp.asarray(scene.scenery)[arrangement]], axis=1)
    still = jnp.zeros_like(positions)
    return Motion(positions, still, still, jnp.asarray(scene.origin), arrangement, jnp.array(True))


@jax.jit
def advance(scene: Scene, physics: Physics, motion: Motion, action: Array) -> Outcome:
    """Plays thirty substeps. It can be batched with `vmap`, and differentiated in reverse mode."""
    body = scene.body
    vectors = (motion.positions, motion.velocities, motion.measured_velocities)
    slots = Slots(*((take(x, body.point_of_slot), take(y, body.point_of_slot)) for x, y in vectors))
    physics = Physics(**{name: jnp.asarray(value, scene.dtype) for name, value in vars(physics).items()})
    context = Context(body.matter, Whereabouts(motion.origin, motion.arrangement), motion.untouched)
    inputs = Inputs(slots, _goal_lengths(scene, action), physics)
    slots, faults = _play((scene.layout, scene.terrain), context, inputs)

    x, v, u = (jnp.stack([take(values, body.slot_of_point) for values in pair]) for pair in slots)
    moved = _follow_robot(Motion(x, v, u, motion.origin, motion.arrangement, jnp.array(False)), scene)
    blew_up = faults.torn | ~jnp.isfinite(x + v).all()
    abandoned = faults.self_collision | blew_up
    motion = jax.tree.map(lambda before, after: jnp.where(abandoned, before, after), motion, moved)
    return Outcome(motion, faults.self_collision, blew_up)


def _goal_lengths(scene: Scene, action: Array) -> Array:
    drivers = scene.body.drivers
    natural = scene.layout.natural_lengths.astype(scene.dtype)
    first, second = take(jnp.clip(action.astype(scene.dtype), MIN_ACTION, MAX_ACTION), drivers)
    driven = jnp.where(drivers[0] >= 0, (first + second) * (VOXEL / 2), natural[: len(first)])
    return jnp.concatenate([driven, natural[len(first) :]])


def _follow_robot(motion: Motion, scene: Scene) -> Motion:
    """Float64 keeps the original's coordinates, and with them its rounding."""
    if scene.dtype == np.float64:
        return motion
    ends = motion.positions[:, 0] + motion.positions[:, scene.body.num_points - 1]
    steps = jnp.round(ends / (2 * ORIGIN_STEP * VOXEL))
    return motion._replace(
        positions=motion.positions - steps[:, None] * (ORIGIN_STEP * VOXEL),
        origin=motion.origin + ORIGIN_STEP * steps.astype(jnp.int32),
    )


Shared = tuple[Layout, Terrain]


@jax.custom_vjp
def _play(shared: Shared, context: Context, inputs: Inputs) -> tuple[Slots, Faults]:
    played: tuple[Slots, Faults] = tiled(_play_tile, shared, (context, inputs))
    return played


@jax.jit
def _play_tile(shared: Shared, worlds: tuple[Context, Inputs]) -> tuple[Slots, Faults]:
    return play_step(*shared, *worlds)


def _play_backward(saved: tuple[Shared, Context, Inputs], cotangents: Any) -> tuple[None, None, Inputs]:
    """Plays the step again, so that a long rollout stores only the state before each step."""

    def pull_back(shared: Shared, worlds: tuple[Context, Inputs, Slots]) -> Any:
        context, inputs, cotangent = worlds
        replay = jax.vjp(lambda inputs: play_step(*shared, context, inputs, reversible=True)[0], inputs)
        return replay[1](cotangent)[0]

    shared, context, inputs = saved
    return None, None, tiled(pull_back, shared, (context, inputs, cotangents[0]))


_play.defvjp(lambda *arguments: (_play(*arguments), arguments), _play_backward)
