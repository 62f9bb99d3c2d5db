"""BabyAI's levels, instructions and time limits have MiniGrid's distribution."""

import inspect
from functools import lru_cache

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from babyai_twins import BABYAI_IDS, slow_but, strictness
from level_odds import SIGNIFICANCE, levels_of_states, real_level, strongest_difference
from scipy import ndimage
from twins import make_real

import voxgym
from voxgym.core import draws
from voxgym.core.platforms import Schedule, use_schedule
from voxgym.core.rejection import first_accepted
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.babyai import reachability
from voxgym.envs.gridworld.babyai.draft import Draft
from voxgym.worlds.instruction import Instruction

NUM_REAL, NUM_OURS = 800, 4096


def _traits(mission, limit, strict, is_carrying):
    """What the map does not show. Whole sentences are too rare to count, so their parts are counted."""
    said = Instruction.parse(mission)
    first, last = said.clauses[0], said.clauses[-1]
    thing = last.next_to or last.thing
    return {
        "limit": limit,
        "strictness": strict,
        "carrying": is_carrying,
        "links": " ".join(said.links),
        "first verb": first.verb,
        "last verb": last.verb,
        **{f"first {name}": str(value) for name, value in first.thing._asdict().items()},
        **{f"last {name}": str(value) for name, value in thing._asdict().items()},
    }


def _obstructions(maps, poses):
    """What is in the way of what. Rejection changes this far more than it changes any one cell."""
    kinds, plus = maps // 100 % 10, ndimage.generate_binary_structure(2, 1)
    within_a_map = np.stack([np.zeros_like(plus), plus, np.zeros_like(plus)])
    agents = np.zeros(maps.shape, bool)
    agents[np.arange(len(maps)), poses[:, 0], poses[:, 1]] = True
    doors, objects = kinds == cells.OPEN_DOOR, cells.is_carriable(kinds)
    reached = ndimage.binary_propagation(agents, within_a_map, doors | (kinds == cells.EMPTY))

    def count(things, beside):
        return (things & ndimage.binary_dilation(beside, within_a_map)).sum(axis=(1, 2))

    return {
        "is all reachable": count(doors | objects, reached) == (doors | objects).sum(axis=(1, 2)),
        "objects beside a door": count(objects, doors),
        "objects beside the agent": count(objects, agents),
    }


def _columns(rows):
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


@lru_cache(maxsize=4)
def sample_real(name, count=NUM_REAL, **keywords):
    real, levels, traits = make_real(name, **keywords), [], []
    real.reset(seed=1)
    for _ in range(count):
        real.reset()
        levels.append(real_level(real))
        strict = sum(flag << place for place, flag in enumerate(strictness(real)))
        traits.append(_traits(real.mission, real.max_steps, strict, real.carrying is not None))
    return tuple(map(np.array, zip(*levels, strict=True))), _columns(traits)


def sample_ours(env, count=NUM_OURS):
    def draw(key):
        state = env.start(draws.split(key)[0], env.default_params)
        return state, env.step_limit(state, env.default_params)

    keys = np.stack([np.zeros(count, np.uint32), np.arange(count, dtype=np.uint32)], axis=1)
    # Compiling is most of the time. It is quickest with no batch, one schedule and no optimising.
    with use_schedule(Schedule.CPU):
        program = jax.jit(lambda keys: jax.lax.map(draw, keys)).lower(keys)
    states, limits = jax.device_get(program.compile({"xla_backend_optimization_level": 0})(keys))
    levels = levels_of_states(states)
    rows = zip(levels[2], limits, states.memory.strict, states.carrying > 1, strict=True)
    return levels, _columns([_traits(*row) for row in rows])


def difference(real, ours):
    traits = {name: np.concatenate([real[1][name], ours[1][name]]) for name in real[1]}
    maps, poses = (np.concatenate([real[0][part], ours[0][part]]) for part in range(2))
    return strongest_difference(real[0], ours[0], traits | _obstructions(maps, poses))


def assert_same_distribution(name, **keywords):
    p_value, feature = difference(
        sample_real(name, **keywords), sample_ours(voxgym.make(name, **keywords)[0])
    )
    assert p_value > SIGNIFICANCE, feature


@pytest.mark.parametrize("name", slow_but(["BabyAI-PutNextLocalS5N3-v0"]))
def test_levels_have_minigrids_distribution(name):
    assert_same_distribution(name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("GoTo-v0", {"room_size": 5, "num_rows": 1, "num_cols": 4, "num_dists": 5, "max_steps": 30}),
        ("Unlock-v1", {"room_size": 6, "num_rows": 2, "num_cols": 2}),
        ("KeyInBox-v0", {"room_size": 5, "num_rows": 2, "num_cols": 3}),
        ("OpenTwoDoors-v0", {"second_color": "grey", "strict": True, "num_rows": 2}),
        ("KeyCorridorS3R2-v0", {"obj_type": "key"}),
        ("SynthS5R2-v1", {"num_dists": 0, "locked_room_prob": 1, "action_kinds": ("pickup",)}),
    ],
)
def test_keywords_change_levels_as_minigrids_do(name, keywords):
    assert_same_distribution(f"BabyAI-{name}", **keywords)


def _no_rejection(draft, *_):
    pass


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "patched", "keywords"),
    [
        ("BabyAI-GoToObjMazeS4R2-v0", "require_reachable", {}),
        ("BabyAI-MiniBossLevel-v0", None, {"locked_room_prob": 0.45}),
    ],
)
def test_a_planted_bias_is_caught(name, patched, keywords, monkeypatch):
    if patched:
        monkeypatch.setattr(Draft, patched, _no_rejection)
    assert difference(sample_real(name), sample_ours(voxgym.make(name, **keywords)[0]))[0] < SIGNIFICANCE


def test_a_planted_bias_in_time_limits_or_in_words_is_caught():
    levels, traits = sample_real("BabyAI-MiniBossLevel-v0")

    def part(rows, **changes):
        return tuple(one[rows] for one in levels), {
            name: one[rows] for name, one in (traits | changes).items()
        }

    first, second = slice(NUM_REAL // 2), slice(NUM_REAL // 2, None)
    assert difference(part(first), part(second))[0] > SIGNIFICANCE
    biases = {
        "limit": np.minimum(traits["limit"], 200),
        "last location": np.where(traits["last location"] == "None", "None", "behind you"),
    }
    for name, biased in biases.items():
        assert difference(part(first), part(second, **{name: biased}))[0] < SIGNIFICANCE


def test_a_batch_gets_the_samples_that_its_members_get_alone():
    def attempt(key):
        number = draws.random_int(key, 0, 1000)
        return {"number": number, "key": key}, number % 7 == 0

    draw = jax.jit(lambda key: first_accepted(attempt, key))
    keys = np.random.default_rng(0).integers(2**32, size=(40, 2), dtype=np.uint32)
    keys[[3, 37, 38]] = keys[39]
    alone = jax.tree.map(lambda *leaves: np.stack(leaves), *map(draw, keys))
    assert (alone["number"] % 7 == 0).all()
    np.testing.assert_equal(jax.device_get(jax.vmap(draw)(keys)), alone)


@pytest.mark.parametrize("width", [32, 33])
def test_reachability_equals_a_labelling_of_the_floor(width):
    floor, rng = np.pad(np.ones((3, width - 2), bool), 1), np.random.default_rng(0)
    things = np.stack([rng.permutation(np.argwhere(floor))[:17] for _ in range(60)]).astype(np.int32)
    expected = []
    for start, *objects in things:
        clear = floor.copy()
        clear[*np.transpose(objects)] = False
        labels = ndimage.label(clear)[0]
        expected.append(ndimage.binary_dilation(labels == labels[*start])[*np.transpose(objects)].all())
    found = jax.jit(jax.vmap(lambda one: reachability.all_reachable(floor, one[0], one[1:], one[:0])))(things)
    assert 10 < sum(expected) < 50
    assert jnp.array_equal(found, np.array(expected))


@pytest.mark.parametrize("name", BABYAI_IDS)
def test_minigrids_keywords_for_an_id_are_ours(name):
    env = voxgym.make(name)[0]
    parameters = inspect.signature(type(make_real(name))).parameters.values()
    keywords = {one.name: one.default for one in parameters if one.default is not one.empty}
    assert voxgym.make(name, **keywords | gymnasium.registry[name].kwargs)[0] == env


@pytest.mark.parametrize(
    ("name", "keywords", "cause"),
    [
        ("GoToLocal-v0", {"num_dists": 0}, "num_dists must be an integer from 1"),
        ("GoToLocal-v0", {"num_dists": 31}, "num_dists=31 gives 31 objects, too many"),
        ("GoToLocal-v0", {"num_dists": 21}, "0 of 8192 attempts"),
        ("GoTo-v0", {"room_size": 4, "num_rows": 1, "num_cols": 2, "num_dists": 4}, "0 of 8192 attempts"),
        pytest.param("SynthS5R2-v0", {"num_cols": 1}, "0 of 8192 attempts", marks=pytest.mark.slow),
        ("GoToLocalS5N2-v0", {"num_dists": 7}, "too many"),
        ("GoToObj-v0", {"room_size": 3}, "room_size must be an integer from 4"),
        ("GoToRedBall-v0", {"room_size": 4, "num_dists": 1}, "gives 2 objects, too many"),
        ("GoTo-v0", {"room_size": 3}, "too many"),
        ("GoTo-v0", {"num_dists": 10**9}, "num_dists must be"),
        ("GoToDoor-v0", {"num_rows": 2}, "num_rows must be an integer from 3"),
        ("Open-v0", {"num_rows": 1, "num_cols": 1}, "a door needs two rooms"),
        ("OpenDoor-v0", {"room_size": 3}, "room_size must be an integer from 4"),
        ("OpenDoor-v0", {"select_by": "size"}, "select_by must be one of color, loc"),
        ("OpenTwoDoors-v0", {"first_color": "pink"}, "first_color must be one of"),
        ("OpenDoorsOrderN2-v0", {"num_doors": 5}, "num_doors must be an integer from 2 to 4"),
        ("PutNextLocal-v0", {"num_objs": 19}, "num_objs must be an integer from 2 to 18"),
        ("PutNextS4N1-v0", {"objs_per_room": 2}, "objs_per_room must be"),
        ("MoveTwoAcrossS5N2-v0", {"objs_per_room": 1}, "objs_per_room must be an integer from 2"),
        ("Unlock-v1", {"num_rows": 5, "num_cols": 5}, "73 objects, and a level can have at most 64"),
        ("BossLevel-v0", {"num_rows": 1, "num_cols": 1}, "a locked room needs two rooms"),
        ("BossLevelNoUnlock-v0", {"action_kinds": ["pickup"], "num_dists": 0}, "nothing for an instruction"),
        (
            "Synth-v0",
            {"action_kinds": ["open"], "num_rows": 1, "num_cols": 2, "locked_room_prob": 1 - 1e-9},
            "nothing for an instruction",
        ),
        ("BossLevel-v0", {"action_kinds": "goto"}, "action_kinds must be a list"),
        ("BossLevel-v0", {"instr_kinds": []}, "instr_kinds must be a list"),
        ("BossLevel-v0", {"locked_room_prob": float("nan")}, "locked_room_prob must be a number"),
        ("PickupLoc-v0", {"action_kinds": ["open"]}, "nothing for an instruction"),
        ("KeyCorridor-v0", {"done_actions": "0"}, "done_actions must be true or false"),
    ],
)
def test_keywords_that_no_level_could_meet_are_refused(name, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        voxgym.make(f"BabyAI-{name}", **keywords)
