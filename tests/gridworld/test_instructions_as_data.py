"""Instructions in world files: their checks, export, import, sets, saved episodes and the solver."""

from pathlib import Path

import gymnasium
import jax
import minigrid
import numpy as np
import pytest

import voxgym
from voxgym import Entity, EvoWorld, Task
from voxgym.designer.starters import starter
from voxgym.envs.gridworld.actions import Actions
from voxgym.envs.gridworld.missions import VOCABULARY, encode_mission
from voxgym.worlds.instruction import Instruction

FIXTURES = Path(__file__).parent / "fixtures"
ROOMS = """
    O.>.r#.K
    ..B..D.O
    """
LEGEND = {"r": Entity("ball", "red"), "B": Entity("box", contains=Entity("key", "green"))}
SEQUENCE = "open the door and go to the red ball, then put the ball behind you next to the key"


def instructed(mission, text=ROOMS, legend=LEGEND, **task):
    return EvoWorld.from_ascii(text, legend, {"goal": "instruction", "mission": mission, **task})


@pytest.fixture(scope="module")
def play():
    """Starts a world in one env, which has room for any BabyAI level and so compiles once."""
    largest = instructed("go to the key", "\n".join([">K" + "." * 20, *["." * 22] * 21]))
    env = gymnasium.make("voxgym/GridWorld-v0", world=[largest, largest]).unwrapped

    def start(*worlds, index=0):
        env.params = env.functional.compile_worlds(worlds).replace(world_index=np.array(index, np.int32))
        env.reset(seed=0)
        return env

    return start


def endings(env, actions):
    return [env.step(action)[1:3] for action in actions]


def assert_solved(env, *twins):
    status, actions = env.solve()
    assert status == "solved"
    *before, (reward, terminated) = endings(env, actions)
    assert terminated
    assert reward > 0
    assert not any(ended for _, ended in before)
    for twin in twins:
        assert endings(twin, actions) == [*before, (pytest.approx(reward), True)]


@pytest.mark.parametrize(
    ("mission", "task", "cause"),
    [
        (None, {}, "needs a task.mission"),
        ("go to the pink ball", {}, "task.mission: word 4 .* 'pink'"),
        ("open the door, then go to the pink ball", {}, "word 8 .* 'pink'"),
        ("open the door. go to the key", {}, r"word 3 .* 'door\.'"),
        ("open the door, and go to a key after you go to a box", {}, "word 3 .* 'door,'"),
        ("go to a ball and open the door and go to a key", {}, "word 9 .* 'and', which joins at most two"),
        ("open the door then", {}, "ends at 'then'"),
        ("go to the yellow ball", {}, "'yellow' in 'the yellow ball' names nothing"),
        ("pick up the green key", {}, "'green' in"),  # It is in a box.
        ("pick up the grey object", {}, "no grey carriable object"),
        ("put the box next to the key in front of you", {}, "'in front of you' in"),  # It is in another room.
        ("go to a ball on your left", {}, "'on your left' in"),
        ("open the door", {"text": ">.K"}, "'door' in 'the door'"),
        ("go to the blue key", {"legend": LEGEND | {"K": Entity("key", "random")}}, "colour is fixed"),
        ("go to the ball behind you", {"text": "OA"}, "facing a fixed way"),
        ("open the door", {"strict": [True, False]}, "each of the 1 clauses"),
        ("open the door", {"done_actions": 1}, "task.done_actions must be true or false"),
        ("open the door", {"target": "D"}, "uses task.mission"),
    ],
)
def test_a_bad_instruction_is_refused_with_its_cause(mission, task, cause):
    with pytest.raises(ValueError, match=cause):
        voxgym.make("GridWorld-v0", world=instructed(mission, **task))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" Pick  up\tan\xa0Object !\n", "pick up a object"),
        ("Go to the GRAY ball.", "go to the grey ball"),
        *(
            (f"open a door{link}go to a key", "open a door, then go to a key")
            for link in (" then ", ",then ", " , then ", " and then ", ", and then ", ". Then ", "; then ")
        ),
        ("open a door, and go to a key", "open a door and go to a key"),
        ("open a door, after you go to a key", "open a door after you go to a key"),
        ("go to a box and go to a key and then open a door", "go to a box and go to a key, then open a door"),
    ],
)
def test_an_instruction_is_read_as_people_type_it(typed, meant):
    assert str(Instruction.parse(typed)) == meant


def test_other_worlds_keep_their_notes_and_their_tokens():
    task = Task.of({"goal": "reach", "strict": "very", "done_action": 3})
    assert task.extras == {"strict": "very", "done_action": 3}
    with pytest.raises(ValueError, match="only for the goal instruction"):
        Task(goal="reach", strict=True)
    spelled = [128 + ord(letter) for letter in "left "]
    assert encode_mission("go left")[:6].tolist() == [VOCABULARY.index("go"), *spelled]


def test_a_set_mixes_instructions_with_other_goals(play):
    worlds = instructed("  Go to a RED ball."), EvoWorld.from_ascii(">.G")
    env = play(*worlds)
    assert env.mission == "go to a red ball"
    assert [ended for _, ended in endings(env, [Actions.forward])] == [True]
    env = play(*worlds, index=1)
    assert env.mission == "get to the green goal square"
    assert_solved(env)


def test_the_walls_that_pad_a_map_are_no_objects(play):
    env = play(instructed("go to a grey object", "#.>."))
    assert str(env.to_world()).splitlines()[:2] == ["Gridworld, 4 x 1", "#.>."]
    assert not any(ended for _, ended in endings(env, [Actions.forward, Actions.right]))
    assert_solved(env)


@pytest.mark.parametrize("task", [{}, {"done_actions": True}, {"strict": [True, False, True]}], ids=str)
def test_the_solver_carries_out_a_sequence_and_it_exports_whole(play, task, tmp_path):
    instructed(SEQUENCE, **task).to_json(tmp_path / "world.json")
    world = play(EvoWorld.from_json(tmp_path / "world.json")).to_world()
    assert world.task == Task.of({"goal": "instruction", "mission": SEQUENCE, "max_steps": 64, **task})
    assert_solved(play(world))


def test_the_solver_proves_that_a_thing_is_out_of_reach(play):
    assert play(instructed("go to the key, then pick up the ball", ">.K#O")).solve().status == "unsolvable"


def test_an_episode_under_way_is_saved_but_not_exported(play, tmp_path):
    env = play(instructed(SEQUENCE))
    actions = env.solve().actions
    env.step(Actions.left)
    with pytest.raises(ValueError, match="'behind you' in"):
        env.to_world()

    env = play(instructed(SEQUENCE))
    endings(env, actions[:-3])
    with pytest.raises(ValueError, match="use save_episode"):
        env.to_world()
    env.save_episode(tmp_path / "episode.json")
    saved, rest = env.state, endings(env, actions[-3:])
    env.reset()
    env.load_episode(tmp_path / "episode.json")
    jax.tree.map(lambda a, b: np.testing.assert_array_equal(a, b, strict=True), env.state, saved)
    assert endings(env, actions[-3:]) == rest


def test_a_stored_world_and_an_episode_of_format_version_2_open(play):
    world = EvoWorld.from_json(FIXTURES / "instruction-world.json")
    assert world == instructed(SEQUENCE, strict=[True, False, True], done_actions=True)
    env = play(world)
    assert env.load_episode(FIXTURES / "episode-v2-instruction.json")["mission"] == SEQUENCE
    # The first two clauses are done, and the ball is in hand.
    *before, last = endings(env, [1, 1, 2, 2, 1, 2, 0, 2, 2, 2, 0, 4, 6])
    assert before == [(0, False)] * len(before)
    assert last == (pytest.approx(1 - 0.9 * 31 / 64), True)


def test_a_location_that_has_come_to_mean_other_things_is_not_exported(play):
    env = play(instructed("pick up the ball behind you"))
    endings(env, [Actions.left] * 2)
    with pytest.raises(ValueError, match="refers to other things"):
        env.to_world()


def real_level(name, seed):
    real = gymnasium.make(name).unwrapped
    real.reset(seed=seed)
    return real


QUICK = ("KeyInBox-v0", "PutNextS5N2Carrying-v1", "OpenRedBlueDoorsDebug-v0", "PickupDist-v0", "BossLevel-v0")


@pytest.mark.filterwarnings("ignore:.*out of date")
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name.removeprefix("BabyAI-") in QUICK else pytest.mark.slow)
        for name in voxgym.ids()
        if name.startswith("BabyAI-")
    ],
)
def test_a_real_level_imports_and_the_solver_wins_it_in_minigrid(play, name):
    real = real_level(name, seed=1)
    world = voxgym.from_minigrid(real)
    env = play(world)
    assert (env.mission, env.max_steps) == (real.mission, real.max_steps)
    np.testing.assert_array_equal(env.gen_obs()["image"], real.gen_obs()["image"])
    assert env.to_world().task == world.task
    assert_solved(env, real)


def test_the_solver_clears_the_way_to_a_corner_in_a_crowded_room(play):
    real = real_level("BabyAI-MoveTwoAcrossS8N9-v0", seed=16)
    assert_solved(play(voxgym.from_minigrid(real)), real)


def test_a_real_level_with_a_goal_square_is_refused():
    real = gymnasium.make("BabyAI-GoToObj-v0").unwrapped
    real.reset(seed=0)
    real.place_obj(minigrid.core.world_object.Goal())
    with pytest.raises(ValueError, match="goal square"):
        voxgym.from_minigrid(real)


@pytest.mark.slow
def test_an_episode_is_refused_by_an_env_with_other_done_actions(tmp_path):
    env = gymnasium.make("voxgym/BabyAI-GoToSeqS5R2-v0").unwrapped
    env.reset(seed=0)
    env.save_episode(tmp_path / "episode.json")
    other = gymnasium.make("voxgym/BabyAI-GoToSeqS5R2-v0", done_actions=True).unwrapped
    with pytest.raises(ValueError, match="done_actions False, and this env has True"):
        other.load_episode(tmp_path / "episode.json")


def test_a_real_level_under_way_is_refused(play):
    real = real_level("BabyAI-OpenTwoDoors-v0", seed=0)
    endings(real, play(voxgym.from_minigrid(real)).solve().actions[:-1])
    with pytest.raises(ValueError, match="under way"):
        voxgym.from_minigrid(real)


@pytest.mark.slow
def test_a_level_of_ours_exports_and_is_solved_in_both_forms(play):
    env = gymnasium.make("voxgym/BabyAI-PutNextS5N2Carrying-v1").unwrapped
    env.reset(seed=0)
    assert_solved(env, play(env.to_world()))
    assert starter("BabyAI-PutNextS5N2Carrying-v1").task.goal == "instruction"
