"""Plays real MiniGrid's BabyAI levels in voxgym. Walled out to one size, they share two compiled steps."""

from collections import deque
from functools import partial

import jax
import numpy as np
import pytest
from minigrid.envs.babyai.core import verifier as theirs
from minigrid.utils.baby_ai_bot import BabyAIBot, DisappearedBoxError

import voxgym
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.babyai.clauses import Clauses
from voxgym.envs.gridworld.babyai.env import instruct
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.missions import decode_mission
from voxgym.worlds.instruction import AND, THEN, Instruction

BABYAI_IDS = [env_id for env_id in voxgym.ids() if env_id.startswith("BabyAI-")]
LEFT, RIGHT, FORWARD, PICKUP, DROP, TOGGLE, DONE = range(7)

_ENV, _PARAMS = voxgym.make("BabyAI-KeyInBox-v0")
_KEY = np.zeros(2, np.uint32)
_HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))


def slow_but(quick):
    """A case for each id."""
    return [pytest.param(name, marks=() if name in quick else pytest.mark.slow) for name in BABYAI_IDS]


def clauses_of(instruction):
    """MiniGrid's clauses, in the order in which they are said."""
    if isinstance(instruction, theirs.SeqInstr):
        return clauses_of(instruction.instr_a) + clauses_of(instruction.instr_b)
    return [instruction]


def strictness(real):
    return [getattr(clause, "strict", False) for clause in clauses_of(real.instrs)]


def real_instruction(mission, strict=False):
    """MiniGrid's tree of instructions for a sentence."""
    said = Instruction.parse(mission)
    first, *rest = (_real_clause(clause, strict) for clause in said.clauses)
    groups, sequence = [first], None
    for link, clause in zip(said.links, rest, strict=True):
        groups.append(theirs.AndInstr(groups.pop(), clause) if link == AND else clause)
        sequence = sequence if link == AND else theirs.BeforeInstr if link == THEN else theirs.AfterInstr
    return sequence(*groups) if sequence else groups[0]


def _real_clause(said, strict):
    things = [
        theirs.ObjDesc(
            None if thing.noun == "object" else thing.noun,
            thing.color,
            next((word for word in theirs.LOC_NAMES if word in (thing.location or "")), None),
        )
        for thing in filter(None, said[1:])
    ]
    if said.verb == "go to":
        return theirs.GoToInstr(*things)
    kinds = {"pick up": theirs.PickupInstr, "open": theirs.OpenInstr, "put": theirs.PutNextInstr}
    return kinds[said.verb](*things, strict=strict)


def bot_actions(real, rng, noise):
    """The advice of MiniGrid's bot, with a share of random actions. It ends if the bot gives up."""
    try:
        bot, action = BabyAIBot(real), None
        while True:
            advice = bot.replan(action)
            action = real.actions(rng.integers(7)) if rng.random() < noise else advice
            yield action
    except AssertionError, DisappearedBoxError:
        return


def _cell(thing):
    if thing is None:
        return cells.EMPTY
    kind, color, state = thing.encode()
    kind = (kind, cells.CLOSED_DOOR, cells.LOCKED_DOOR)[state]
    return cells.cell(kind, color) | (_cell(thing.contains) << cells.CELL_BITS if thing.contains else 0)


@partial(jax.jit, static_argnums=4)
def _start(params, clauses, room_size, done_actions, keeps_ghosts):
    level = Level(_KEY, params)
    instruct(level, clauses, room_size, done_actions, keeps_ghosts)
    state = level.to_state(margin=6)
    return _ENV.get_obs(state, params), state


@jax.jit
def _step(state, action, params):
    obs, state, reward, terminated, _ = _ENV.step_env(_KEY, state, action, params)
    return obs["image"], state, reward, terminated, _ENV.is_truncated(state, params)


class Twins:
    """A real env that was just reset, and its copy. The verifier and time limit are `env_id`'s, if given."""

    def __init__(self, real, env_id=None):
        self.real, self.ending = real, None
        drawn = np.full_like(_PARAMS.cells, cells.GREY_WALL)
        drawn[: real.height, : real.width] = np.reshape(list(map(_cell, real.grid.grid)), (real.height, -1))
        params = _PARAMS.replace(
            cells=drawn,
            agent_pos=np.int32(real.agent_pos[::-1]),
            agent_dir=np.int32(real.agent_dir),
            carrying=np.asarray(_cell(real.carrying), drawn.dtype),
        )
        # With its articles spoiled, so that the right ones must come from counting the matches.
        spoiled = Instruction.parse(real.mission.replace(" a ", " the "))
        clauses = Clauses.of(spoiled, strictness(real))
        done_actions = bool(theirs.use_done_actions)
        alike = "BabyAI-MiniBossLevel-v0" if any(spoiled.is_later) else "BabyAI-GoToLocal-v0"
        env, own_params = voxgym.make(env_id or alike, done_actions=done_actions)
        obs, self.state = _start(params, clauses, real.room_size, done_actions, env.keeps_ghosts)
        assert decode_mission(obs["mission"]) == real.mission
        np.testing.assert_array_equal(obs["image"], real.gen_obs()["image"])

        limit = real.max_steps
        if env_id:
            assert own_params.cells.shape == (real.height, real.width)
            assert int(env.step_limit(self.state, own_params)) == limit
        self.params = jax.device_put(params.replace(max_steps_in_episode=limit))

    def step(self, action):
        """Steps both and compares everything."""
        assert self.ending is None
        image, self.state, reward, terminated, truncated = _step(self.state, int(action), self.params)
        expected, expected_reward, *flags, _ = self.real.step(action)
        assert np.asarray(image).tobytes() == expected["image"].tobytes()
        assert [bool(terminated), bool(truncated)] == flags
        assert float(reward) == expected_reward or float(reward) == pytest.approx(expected_reward, abs=2e-7)
        self.ending = (
            ("won" if expected_reward else "lost") if flags[0] else "timed out" if flags[1] else None
        )

    def play(self, actions):
        """Plays until the episode ends, and returns how it did."""
        for action in actions:
            self.step(action)
            if self.ending:
                break
        return self.ending


def way_to_face(real, is_wanted):
    """The fewest turns and steps after which `is_wanted(x, y)` holds of the cell ahead."""
    start = (*real.agent_pos, real.agent_dir)
    ways, queue = {start: []}, deque([start])
    while queue:
        x, y, heading = pose = queue.popleft()
        ahead = x + _HEADINGS[heading][0], y + _HEADINGS[heading][1]
        if is_wanted(*ahead):
            return ways[pose]
        moves = {LEFT: (x, y, (heading - 1) % 4), RIGHT: (x, y, (heading + 1) % 4)}
        moves |= {FORWARD: (*ahead, heading)} if real.grid.get(*ahead) is None else {}
        for action, reached in moves.items():
            if reached not in ways:
                ways[reached] = [*ways[pose], action]
                queue.append(reached)
    return []
