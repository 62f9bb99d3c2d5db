"""A two-sample test of whether two generators draw levels with the same odds."""

from itertools import combinations

import jax
import numpy as np
from scipy.stats import chi2

from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.missions import decode_mission

SIGNIFICANCE = 1e-5
_RAREST_EXPECTED = 8


def _codes(images):
    return images.astype(np.int64) @ np.array([100, 10, 1])


def real_level(real):
    codes = _codes(real.grid.encode())
    for x, y in np.argwhere(codes // 100 == cells.BOX):
        if content := real.grid.get(x, y).contains:
            codes[x, y] += 1000 * _codes(np.array(content.encode()))
    return codes, (*real.agent_pos, real.agent_dir), real.mission


def sample_real(real, count, turns=0):
    """Levels as (maps [n, x, y], poses [n, 3], missions [n]), after some turns on the spot."""
    levels = []
    real.reset(seed=1)
    for _ in range(count):
        real.reset()
        for _ in range(turns):
            real.step(0)
        levels.append(real_level(real))
    return tuple(map(np.array, zip(*levels, strict=True)))


def sample_ours(env, count, turns=0):
    def draw(key):
        state = env.reset(key)[1]
        for turn in range(turns):
            state = env.step_env(jax.random.fold_in(key, turn), state, 0)[1]
        return state

    # Consecutive seeds are the keys that are hardest on a weak hash.
    keys = np.stack([np.zeros(count, np.uint32), np.arange(count, dtype=np.uint32)], axis=1)
    return levels_of_states(jax.device_get(jax.jit(jax.vmap(draw))(keys)))


def levels_of_states(states):
    things = cells.without_marks(states.cells) if states.has_marks else states.cells
    things, table = things.swapaxes(1, 2).astype(np.int64), _codes(cells.CHANNELS)
    poses = np.column_stack([states.agent_pos[:, ::-1], states.agent_dir])
    return (
        table[things & 0xFF] + 1000 * table[things >> 8],
        poses,
        np.array(list(map(decode_mission, states.mission))),
    )


def _summaries(maps, poses, missions, traits):
    """A few numbers for each level, whose pairs expose draws that wrongly depend on each other."""
    flat, height = maps.reshape(len(maps), -1), maps.shape[2]
    found = {"agent x": poses[:, 0], "agent y": poses[:, 1], "direction": poses[:, 2], "mission": missions}
    found |= traits
    varies, rows = (flat != flat[0]).any(axis=0), np.arange(len(flat))
    for kind in np.unique(flat // 100 % 10):
        here = (flat // 100 % 10 == kind) & varies
        found[f"count of {kind}"] = here.sum(axis=1)
        for end, place in (
            ("first", here.argmax(axis=1)),
            ("last", flat.shape[1] - 1 - here[:, ::-1].argmax(axis=1)),
        ):
            found |= {f"{end} {kind} x": place // height, f"{end} {kind} y": place % height}
            found[f"{end} {kind}"] = flat[rows, place]
    labels = {name: np.unique(values, return_inverse=True)[1] for name, values in found.items()}
    return {name: values for name, values in labels.items() if values.any()}


def _p_value(labels, split):
    labels = np.unique(labels, return_inverse=True)[1]
    table = np.stack([np.bincount(part, minlength=labels.max() + 1) for part in np.split(labels, [split])])
    shares = table.sum(axis=1, keepdims=True) / len(labels)
    rare = table.sum(axis=0) * shares.min() < _RAREST_EXPECTED
    table = np.column_stack([table[:, ~rare], table[:, rare].sum(axis=1)])
    table = table[:, table.sum(axis=0) * shares.min() >= _RAREST_EXPECTED]
    if table.shape[1] < 2:
        return 1.0
    expected = shares * table.sum(axis=0)
    return chi2.sf(((table - expected) ** 2 / expected).sum(), table.shape[1] - 1)


def strongest_difference(first, second, traits=()):
    """The smallest p-value, corrected for the number of comparisons, and the feature that gave it.

    `traits` names further features, each with a value for the levels of both samples.
    """
    maps, poses, missions = (np.concatenate(pair) for pair in zip(first, second, strict=True))
    features = _summaries(maps, poses, missions, dict(traits))
    for (name, one), (other_name, other) in combinations(list(features.items()), 2):
        features[f"{name} with {other_name}"] = one * (other.max() + 1) + other
    features |= {f"cell {x}, {y}": maps[:, x, y] for x, y in np.argwhere((maps != maps[0]).any(axis=0))}
    whole = np.column_stack([maps.reshape(len(maps), -1), poses])
    features["whole level"] = whole @ np.random.default_rng(0).integers(2**40, size=whole.shape[1])
    p_value, name = min((_p_value(values, len(first[0])), name) for name, values in features.items())
    return min(1.0, p_value * len(features)), name
