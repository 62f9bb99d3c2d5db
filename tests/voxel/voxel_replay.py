"""Plays in voxgym what `evogym_oracle.py` plays in EvoGym. Tasks with one layout share a physics program."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import voxgym
from voxgym import softbody
from voxgym.envs.voxel.tasks.bidirectional import BidirectionalWalker
from voxgym.envs.voxel.tasks.manipulation import Catcher

# The first two goals are met at once, and so test the passing of goals.
DRAWS = {"BidirectionalWalker-v0": [36, 35, 49, 20, 49, 20, 49], "Catcher-v0": [-3, 0]}

TRACES = Path(__file__).parent / "fixtures" / "evogym-traces.npz"
OBSERVED_STEPS = [0, 1, 10, 20]

# Types, x and y. A plank with a rigid root hangs from an anchor that touches another fixed object, a second
# robot lies idle on it, and the controlled one stands on the plane, against a wall.
ODD_WORLD = {
    "wall": ([[5], [5]], 5, 0),
    "plank": ([[5, 5, 1, 2, 2, 2], [5, 0, 0, 0, 0, 0]], 7, 1),
    "post": ([[5, 5]], 7, 3),
    "other": ([[3, 2]], 11, 3),
    "robot": ([[3, 1, 3, 4], [4, 0, 2, 3], [2, 0, 0, 0]], 1, 0),
}


class GivenGoals(BidirectionalWalker):
    def draw_column(self, key, number):
        return jnp.array(DRAWS["BidirectionalWalker-v0"], jnp.int32)[number]


class Episodes(NamedTuple):
    obs: list[np.ndarray]  # for each body [1 + steps, entries], without the padding
    rewards: np.ndarray  # [bodies, steps]
    terminated: np.ndarray
    positions: np.ndarray  # [bodies, steps, 2, points], in the world's coordinates
    params: Any

    def points(self, body: int, step: int, name: str = "robot") -> np.ndarray:
        """After `step` steps."""
        scene = self.params.scene
        own = range(scene.body.num_points[body]) if name == "robot" else scene.layout.span(name).points
        return self.positions[body, step - 1][:, own]


def sample_bodies(count: int, shape: tuple[int, int], seed: int) -> list[np.ndarray]:
    rng = np.random.default_rng(seed)
    return [voxgym.sample_robot(shape, rng=rng)[0] for _ in range(count)]


def replay(task: str, bodies: list, actions: np.ndarray, dtype: str = "float64", **keywords: Any) -> Episodes:
    """`actions` is `[bodies, steps, at least the padded length]`."""
    with jax.enable_x64(dtype == "float64"):
        if task == "BidirectionalWalker-v0":
            env = GivenGoals(body=bodies, dtype=dtype)
        else:
            env = voxgym.make(task, body=bodies, dtype=dtype, **keywords)[0]
        params, program = env.default_params, env.program
        state, obs = start_each(program, params, arrangement_of(task))
        steps = []
        for action in np.swapaxes(actions[..., : env.num_actions], 0, 1).astype(dtype):
            outcome = advance_each(params.scene, params.physics, state.motion, action)
            state, *results = conclude_each(program, params, state, action, outcome)
            positions = (
                np.array(state.motion.positions, float) + 0.1 * np.array(state.motion.origin)[..., None]
            )
            steps.append([*results, positions])
        later, rewards, terminated, positions = (
            np.stack(column, axis=1) for column in zip(*steps, strict=True)
        )
        every = np.concatenate([np.array(obs)[:, None], later], axis=1)
        masked = [own[:, mask] for own, mask in zip(every, env.observation_mask(), strict=True)]
    return Episodes(masked, rewards, terminated, positions, params)


def terrain_of(task: str) -> list:
    world = voxgym.make(task)[0].arrangements()[arrangement_of(task)]
    return [
        (obj.get_structure().tolist(), obj.get_pos(), obj.get_connections().T.tolist())
        for obj in world.objects.values()
    ]


def terrain_digest(objects) -> str:
    """Of each object's types, place and links, in any order."""
    plain = [
        (list(map(int, place)), types, sorted(set(map(tuple, links)))) for types, place, links in objects
    ]
    return hashlib.sha256(repr(sorted(plain)).encode()).hexdigest()


def arrangement_of(task: str) -> int:
    return Catcher.offsets.index(tuple(DRAWS[task])) if task == "Catcher-v0" else 0


def errors_by_part(task: str, body: np.ndarray, ours: np.ndarray, theirs: np.ndarray, steps: Any) -> dict:
    """The largest error of each part of the observations after `steps`, but for the documented ties."""
    env = voxgym.make(task, body=body)[0]
    slices, errors, steps = env.observation_slices(), abs(ours - theirs), np.array(steps)
    if task == "Catcher-v0":
        # Until it lands the package keeps its shape, so its orientation is rounding noise about 0 or 2 pi.
        angles = errors[:, slices["target_orientation"].start]
        angles[(steps > 0) & (steps < 15) & (np.minimum(angles, 2 * np.pi - angles) < 5e-3)] = 0
    for name in {"floor", "ceiling"} & slices.keys():
        # The first point starts on a lattice line. A centre halfway between two puts points on bin borders.
        if abs(theirs[0, slices["shape"].start] / 0.1 % 1 - 0.5) < 1e-9:
            errors[:, slices[name]] = 0
    return {name: errors[:, where].max() for name, where in slices.items()}


@jax.jit
def advance_each(scene, physics, motion, action):
    def advance(body, motion, action):
        return softbody.advance(scene.replace(body=body), physics, motion, action)

    return jax.vmap(advance)(scene.body, motion, action)


@jax.jit(static_argnums=0)
def start_each(env, params, arrangement):
    def start(params):
        state = env.start(jax.random.key(0), params).replace(
            motion=softbody.at_rest(params.scene, arrangement)
        )
        return state, env.get_obs(state, params)

    return jax.vmap(start, (env.params_axes(params),))(params)


@jax.jit(static_argnums=0)
def conclude_each(env, params, state, action, outcome):
    def conclude(state, action, outcome, params):
        state, reward, terminated, _ = env.conclude(state, action, outcome, params)
        return state, env.get_obs(state, params), reward, terminated

    return jax.vmap(conclude, (0, 0, 0, env.params_axes(params)))(state, action, outcome, params)
