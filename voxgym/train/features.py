"""Turns an observation into the flat vector that a network reads."""

import math
from dataclasses import replace
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from voxgym.core.platforms import stored
from voxgym.envs.base import AnyEnvironment, Observation
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.kinds import NO_KINDS, Kinds
from voxgym.envs.gridworld.missions import MISSION_LENGTH
from voxgym.envs.gridworld.state import GridParams
from voxgym.parallel import COPIES
from voxgym.worlds import COLORS

# MiniGrid's channels, as the digits of one number.
_PLACES = np.array([24, 4, 1], np.int32)
_CODES_PER_OBJECT = 24
_LARGEST_DEVIATION = 10


def feature_rows(env: AnyEnvironment) -> dict[str, int]:
    """The length of the first axis of each array of `Features`."""
    kinds = env.rules.kinds if isinstance(env, GridEnv) else NO_KINDS
    return {"cell_table": kinds.num_objects * _CODES_PER_OBJECT, "mission_words": 2, "moments": 3}


class Features(eqx.Module):
    """Each part is None where it does not apply. None is learned by gradient."""

    cell_table: Array | None = None  # f32[code, n], for symbolic images
    mission_words: Array | None = None  # f32[2, n], flagged places and tokens; n > 0 only in older runs
    moments: Array | None = None  # f32[3, n], the count, mean and variance of a vector observation
    encodes_mission: bool = eqx.field(default=False, static=True)  # with a `MissionEncoder`
    grounds_mission: bool = eqx.field(default=False, static=True)  # in the cells, with a `Grounding`
    words_read: int | None = eqx.field(default=None, static=True)  # by default all, with the padding

    @property
    def cell_width(self) -> int:
        """How many features each cell has."""
        return 0 if self.cell_table is None else self.cell_table.shape[-1]

    def __call__(self, obs: Observation) -> Array:
        if self.moments is not None:
            _, mean, variance = lax.stop_gradient(self.moments)
            deviation = (obs.astype(jnp.float32) - mean) / jnp.sqrt(variance + 1e-8)
            return jnp.clip(deviation, -_LARGEST_DEVIATION, _LARGEST_DEVIATION)
        image = obs["image"] if isinstance(obs, dict) else obs
        if self.cell_table is None:
            return jnp.ravel(image) / np.float32(255)
        codes = sum(image[..., channel].ravel() * place for channel, place in enumerate(_PLACES))
        rows = lax.stop_gradient(jnp.asarray(self.cell_table)).at[codes].get(mode="promise_in_bounds")
        # Fused with the reshape, a CPU would look up each entry alone, and take seven times as long.
        return stored(rows).ravel()

    def context(self, obs: Observation) -> Array:
        """The direction and the flags. They are apart because joining them to an image copies it."""
        if not isinstance(obs, dict) or self.mission_words is None:
            return jnp.zeros(0, jnp.float32)
        places, tokens = self.mission_words.astype(jnp.int32)
        flags = [obs["direction"] == np.arange(4), obs["mission"][places] == tokens]
        return jnp.concatenate(flags).astype(jnp.float32)

    def updated(self, observations: Observation) -> Features:
        """With the observations `[steps, worlds, n]` of all devices counted in the moments."""
        if self.moments is None:
            return self
        count, mean, variance = self.moments
        deviations = observations.astype(jnp.float32) - mean[None, None]
        sums = jnp.stack([(deviations**power).sum(axis=(0, 1)) for power in range(3)])
        added, shift, spread = lax.psum(sums, COPIES)
        total = count + added
        variance = (count * variance + spread) / total - (shift / total) ** 2
        return Features(moments=jnp.stack([total, mean + shift / total, jnp.maximum(variance, 0)]))


def sample_size(params: Any) -> int:
    """How many first states `fit_features` needs to meet every mission, within a bound on memory."""
    if not isinstance(params, GridParams):
        return 16
    return int(np.clip(2**24 // math.prod(params.cells.shape[-2:]), 16, 4096))


def fit_features(
    env: AnyEnvironment, params: Any, observations: Observation, states: Any, saved: Features | None = None
) -> Features:
    """Features for what a sample of first states holds. Few features make a step several times cheaper.

    The mission is read only if it varies. A run that resumes keeps the features that it `saved`.
    """
    if not isinstance(env, GridEnv):
        if observations.dtype == np.uint8:
            return Features()
        flat = observations.reshape(-1, observations.shape[-1])
        return Features(moments=_host([np.ones(flat.shape[1]), flat.mean(axis=0), flat.var(axis=0) + 0.01]))
    is_dict = isinstance(observations, dict)
    missions = states.mission
    if params.mission.ndim == 2:  # A large set has worlds that no sample meets.
        missions = np.concatenate([missions, params.mission])
    reads = is_dict and bool((missions != missions[:1]).any())
    features = Features(
        mission_words=_host(np.zeros((2, 0))) if is_dict else None,
        encodes_mission=reads,
        # A user's own task may change its mission in mid-episode.
        words_read=_words_to_read(missions) if reads and env.is_built_in else None,
    )
    if saved is not None:
        return replace(saved, words_read=features.words_read)
    if env.observation.lower().startswith("rgb"):
        return features
    if reads:
        return replace(features, cell_table=_attributes(env.rules.kinds), grounds_mission=True)
    things = np.unique(
        np.concatenate(
            [
                np.unique(part)
                for part in (
                    states.padded_cells,
                    states.carrying,
                    params.carrying,
                    params.cells,
                    params.scattered,
                )
            ]
        )
    )
    things = cells.without_marks(things) if params.has_marks else things
    table = _cell_table(things, env.rules.kinds, with_agent=env.observation.lower() == "full")
    return replace(features, cell_table=_host(table))


def _words_to_read(missions: NDArray[Any]) -> int | None:
    """Training skips the padding of short missions. Where they are long, a sample may miss the longest."""
    longest = int(np.count_nonzero(missions, axis=1).max())
    return longest if longest <= MISSION_LENGTH else None


def _attributes(kinds: Kinds) -> Any:
    """One-hot objects, colours and states, the same for every task. The first columns are the objects'."""
    objects, colors, states = np.unravel_index(
        np.arange(kinds.num_objects * _CODES_PER_OBJECT), (kinds.num_objects, len(COLORS), 4)
    )
    # An image gives these the number of red.
    has_color = ~np.isin(objects, (cells.UNSEEN, cells.EMPTY, cells.AGENT))
    parts = np.eye(kinds.num_objects)[objects], np.eye(len(COLORS))[colors] * has_color[:, None]
    return _host(np.hstack([*parts, np.eye(4)[states, 1:]]))


def _cell_table(things: NDArray[Any], kinds: Kinds, with_agent: bool) -> NDArray[Any]:
    """One-hot objects, colours and states, less the columns that add nothing for these things.

    Any other thing that those columns would confuse with something else is moved to a point of its own.
    """
    # A thing of a new kind may appear only in mid-episode.
    looks = [*things.view(np.uint8), *kinds.cells]
    seen = {tuple(kinds.channels[byte]) for byte in looks} | {(0, 0, 0), (cells.EMPTY, 0, 0)}
    seen = {(kind, color % 6, state) for kind, color, state in seen if kind != cells.AGENT}
    seen |= {(kind, color, state) for kind, color, _ in seen if kind == cells.OPEN_DOOR for state in range(3)}
    seen |= {(cells.AGENT, cells.RED, direction) for direction in range(4) if with_agent}
    rows = np.array(sorted(seen)) @ _PLACES
    codes = np.arange(kinds.num_objects * _CODES_PER_OBJECT)
    kinds_and_states, colors = codes // 24 * 4 + codes % 4, codes // 4 % 6
    kept = [np.ones(len(codes), bool)]
    for values in (kinds_and_states, colors):
        for value in np.unique(values[rows])[1:]:
            if np.linalg.matrix_rank(np.array([*kept, values == value], float)[:, rows]) > len(kept):
                kept.append(values == value)
    table = np.transpose(kept[1:]).astype(np.float32)
    is_confused = (table[:, None] == table).all(axis=2).sum(axis=1) > 1
    is_confused[rows] = False
    table[is_confused] += np.random.default_rng(0).uniform(-1, 1, table.shape)[is_confused]
    return table


def _host(values: Any) -> Any:
    return np.asarray(values, np.float32)
