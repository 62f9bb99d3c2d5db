"""Every BabyAI id equals real MiniGrid on every step."""

from collections import Counter

import gymnasium
import numpy as np
import pytest
from babyai_twins import (
    BABYAI_IDS,
    DONE,
    DROP,
    FORWARD,
    LEFT,
    PICKUP,
    RIGHT,
    TOGGLE,
    Twins,
    bot_actions,
    clauses_of,
    real_instruction,
    slow_but,
    way_to_face,
)
from minigrid.core.world_object import Ball, Box, Door, Key
from minigrid.envs.babyai.core import verifier as theirs
from minigrid.envs.babyai.core.roomgrid_level import RoomGridLevel
from twins import make_real

from voxgym.registry import REGISTRY

pytestmark = pytest.mark.xdist_group("babyai steps")

ONE_OF_EACH_TASK = {REGISTRY[name].task: name for name in BABYAI_IDS}.values()
RANDOM_ODDS = np.array([2, 2, 5, 2, 2, 2, 1]) / 16


def actions_for_a_key_in_a_box(real):
    for kind, actions in (("box", [TOGGLE, PICKUP]), ("door", [TOGGLE])):
        yield from way_to_face(real, lambda x, y, kind=kind: getattr(real.grid.get(x, y), "type", "") == kind)
        yield from actions


def actions_for_a_load(real):
    ((col, row),) = real.instrs.desc_fixed.obj_poss
    yield from way_to_face(real, lambda x, y: abs(x - col) + abs(y - row) == 1 and not real.grid.get(x, y))
    yield DROP


def test_the_ids_are_minigrids():
    assert sorted(BABYAI_IDS) == sorted(name for name in gymnasium.registry if name.startswith("BabyAI-"))


@pytest.mark.parametrize("name", slow_but(ONE_OF_EACH_TASK))
def test_every_step_equals_minigrids_up_to_a_win(name):
    real, rng = make_real(name), np.random.default_rng(0)

    def play(seed, policy):
        real.reset(seed=seed)
        return Twins(real, name).play(policy(real))

    play(0, lambda _: rng.choice(7, 70, p=RANDOM_ODDS))
    # MiniGrid's bot cannot play these.
    by_hand = (
        actions_for_a_load if "Carrying" in name else actions_for_a_key_in_a_box if "InBox" in name else None
    )
    policy = by_hand or (lambda real: bot_actions(real, rng, noise=0.15))
    assert any(play(seed, policy) == "won" for seed in range(1, 20))


@pytest.mark.parametrize("done_actions", [False, True])
@pytest.mark.parametrize("name", ["BabyAI-MiniBossLevel-v0", "BabyAI-PickupDistDebug-v0"])
@pytest.mark.parametrize("episodes", [12, pytest.param(80, marks=pytest.mark.slow)])
def test_long_noisy_play_equals_minigrids(name, done_actions, episodes, monkeypatch):
    monkeypatch.setattr(theirs, "use_done_actions", done_actions)
    real, rng, endings = make_real(name), np.random.default_rng(1), Counter()

    def actions():
        for action in bot_actions(real, rng, noise=0.3):
            yield action
            if any(clause.lastStepMatch for clause in clauses_of(real.instrs)) and rng.random() < 0.8:
                yield DONE
        yield from rng.choice(7, 100, p=RANDOM_ODDS)

    for seed in range(episodes):
        real.reset(seed=seed)
        endings[Twins(real, name).play(actions())] += 1
    assert endings["won"]
    assert endings["lost"] or not done_actions


THINGS = {
    "o": lambda: Ball("red"),
    "O": lambda: Ball("grey"),
    "k": lambda: Key("blue"),
    "x": lambda: Box("green"),
    "X": lambda: Box("green", Ball("red")),
    "d": lambda: Door("red"),
    "D": lambda: Door("blue"),
    "L": lambda: Door("red", is_locked=True),
}
LETTERS = dict(zip("<>^pdt.", (LEFT, RIGHT, FORWARD, PICKUP, DROP, TOGGLE, DONE), strict=True))


class Drawn(RoomGridLevel):
    """Two rooms, with rows from (1, 1) that are split by `/`. The agent is `A`, and faces east."""

    def __init__(self, rows, sentence, strict):
        super().__init__(room_size=5, num_rows=1, num_cols=2)
        self.rows, self.sentence, self.is_strict = rows.split("/"), sentence, strict

    def validate_instrs(self, instr):
        """Lets a `put` be done from the start."""

    def gen_mission(self):
        for y, row in enumerate(self.rows, start=1):
            for x, letter in enumerate(row, start=1):
                if letter == "A":
                    self.agent_pos = x, y
                elif letter in THINGS:
                    self.put_obj(THINGS[letter](), x, y)
        self.instrs = real_instruction(self.sentence, self.is_strict)


BALL, PUT = "go to the ball", "put the ball next to the key"
QUIRKS = {
    "nothing is verified at reset": ("Ao", "go to the ball", "<>", "won"),
    "any action can go to a thing": ("Ao", "go to the ball", ".", "won"),
    "twins differ by where they began": ("o/A/o", "pick up the ball on your left", ">p<d<p", "won"),
    "a moved twin stays a stranger": ("o/A/o", "go to the ball on your left", ">p<d>^", None),
    "left can also be in front": (".o/A", f"{BALL} on your left and {BALL} in front of you", "^<", "won"),
    "a location counts the room's doors": ("..Ad", "open the door in front of you", "t", "won"),
    "a location stops at the room": (".oAdo/..o", "go to the ball behind you", "t^<<^", "won"),
    "the next room has no sides": ("..Ado/.../..o", f"{BALL} on your right and open the door", "t^", None),
    "a grey object may be a wall": ("AO", "pick up a grey object", "p", "won"),
    "a wall can be gone to": ("AO", "go to a grey object", "<", "won"),
    "a thing in hand leaves a ghost": ("Ao", "go to the ball", "p", "won"),
    "a ghost lasts": ("Ao/k", "go to the key, then go to the ball", "p><", "won"),
    "a failed drop ends a ghost": ("Ao/k", "go to the key, then go to the ball", "p>d<", None),
    "an opened box leaves a ghost": ("Ax/k", "go to the key, then go to the box", "t><", "won"),
    "an empty-handed drop ends a ghost": ("Ax/k", "go to the key, then go to the box", "t>d<", None),
    "two ghosts last": ("o/Ax/k", f"go to the key, then go to the box and {BALL}", "t<p>><<", "won"),
    "what was in a box matches nothing": ("AX/o", "pick up the ball", "tp", None),
    "closing is not opening": ("..Ad/..k", "go to the key, then open the door", "t><tt", "won"),
    "a locked door stays shut": ("..AL", "open the door", "tt", None),
    "a thing held already is not picked up": ("Ao/k", "go to the key, then pick up the ball", "p>p", None),
    "a put needs a side, not a corner": ("Ao/k", PUT, "pd", None),
    "a put wins": ("Aok", PUT, "pd", "won"),
    "a failed drop puts nothing": ("Ao/xk", PUT, "p>d", None),
    "moving the fixed thing puts nothing": ("Ako", PUT, "pd", None),
    "a destroyed thing is next to nothing": ("ox/A", "put the ball next to the box", "^<t<^>pd", None),
    "and remembers a success": ("Ao/k", "go to the key and pick up the ball", "><p", "won"),
    "both halves of and can finish at once": ("Ao", "go to the ball and pick up the ball", "p", "won"),
    "the later group earns nothing early": ("Ao/k", "pick up the ball after you go to the key", "p>", None),
    "after reverses the order": ("Ao/k", "pick up the ball after you go to the key", "><p", "won"),
    "one pickup serves two clauses": ("Ao", "pick up the ball, then pick up the ball", "p", "won"),
    "one drop serves one put": ("Aok", f"{PUT}, then {PUT}", "pdpd", "won"),
    "one drop serves two puts joined by and": ("Aok", f"{PUT} and {PUT}", "pd", "won"),
    "strict: a wrong door loses": ("..AD/...d", "open the red door", "t", "lost"),
    "strict: a locked door loses": ("..AL", "open the door", "t", "lost"),
    "strict: toggling a box is safe": ("Ax.d", "open the door", "t", None),
    "strict: a wrong pickup loses": ("Ak/o", "pick up the ball", "<p>p", "lost"),
    "strict: a wrong load loses a put": ("Ak/o", PUT, "p", "lost"),
    "strict: and ignores failures": ("Ak/o/x", "pick up the ball and pick up the box", "pp", None),
    "strict: no loss on handover": ("..AD/...d", "open the blue door, then open the red door", "tt", "lost"),
    "done: confirms a match": ("Ao", "go to the ball", "<>.", "won"),
    "done: a ghost lasts": ("Ao", "go to the ball", "p<>.", "won"),
    "done: anything else loses": ("Ao", "go to the ball", "<><.", "lost"),
    "done: facing it at reset is no match": ("Ao", "go to the ball", ".", "lost"),
    "done: and survives one failure": ("Ao/k", "go to the key and go to the ball", ">..<.", "won"),
    "done: and loses on two": ("Ao/k", "go to the key and go to the ball", "<.", "lost"),
    "done: a handover cannot lose": ("Ao/k", "go to the key, then go to the ball", ">..", "lost"),
    "done: a new clause sees an empty hand": ("Ao/k", "go to the key, then pick up the ball", "p>.p.", "won"),
    "done: but only once": ("Ao/k", "go to the key, then pick up the ball", "p>.<p.", "lost"),
    "strict done: a wrong door is forgiven": ("..AD/...d", "open the red door", "tt", None),
}  # fmt: skip


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_quirk_is_kept(quirk, monkeypatch):
    rows, sentence, letters, ending = QUIRKS[quirk]
    modes = quirk.rpartition(":")[0]
    monkeypatch.setattr(theirs, "use_done_actions", "done" in modes)
    real = Drawn(rows, sentence, strict="strict" in modes)
    real.reset(seed=0)
    assert (Twins(real).play(map(LETTERS.get, letters)), real.step_count) == (ending, len(letters))
