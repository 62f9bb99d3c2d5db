"""What `voxgym.adapters.evogym` does that the real package's readings cannot show."""

import copy
import multiprocessing
import pickle
import subprocess
import sys
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from evogym_probes import PADDED, YARD, yard_with_robot

import voxgym
from voxgym.adapters import evogym, forks
from voxgym.adapters.evogym import BenchmarkBase, EvoGymBase, EvoSim, EvoViewer, EvoWorld, WorldObject, utils
from voxgym.adapters.evogym.engine import Engine
from voxgym.render.voxel_view import COLORS, EDGE, SKY

pytestmark = pytest.mark.xdist_group("evogym")


@pytest.fixture
def sim():
    return EvoSim(yard_with_robot(evogym))


def count(frame, color):
    return (frame == tuple(color)).all(axis=-1).sum()


def test_the_ids_without_a_prefix_come_with_envs_and_nothing_starts_jax_before_a_step():
    script = f"""
import gymnasium, voxgym.adapters.evogym as evogym
from voxgym.core.jax_internals import may_have_started
env = evogym.EvoGymBase(evogym.EvoWorld.from_json({YARD!r}))
env.reset(), env.pos_at_time(0), gymnasium.make("voxgym/Walker-v0").unwrapped.get_pos_com_obs("robot")
print("Walker-v0" in gymnasium.registry, may_have_started())
from voxgym.adapters.evogym.envs.base import EvoGymBase
print(gymnasium.make("Walker-v0", max_episode_steps=700).unwrapped.params.max_steps_in_episode)"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output == "False False\n700\n"


def test_a_refused_edit_leaves_the_world_as_it_was():
    world = yard_with_robot(evogym)
    before = world.to_voxgym()
    for edit, cause in [
        (lambda: world.move_object("robot", 9, 0), "overlap"),
        (lambda: world.translate_object("crate", -12, 0), "x must be"),
        (lambda: world.add_from_json(YARD), "yard.json.*name is taken"),
        (lambda: world.remove_object("box"), "one of the objects"),
        (lambda: WorldObject.from_json(YARD), "one object, not 3"),
    ]:
        with pytest.raises(ValueError, match=cause):
            edit()
        assert world.to_voxgym() == before
    assert (world.objects["robot"].get_pos(), before.objects["robot"].get_pos()) == ((6, 1), (7, 2))


def test_data_path_holds_the_terrains_as_evogyms_files_have_them():
    assert list(EvoWorld.from_json(f"{BenchmarkBase.DATA_PATH}/Traverser-v0.json").objects) == ["ground"]
    with pytest.raises(FileNotFoundError, match=r"not peg\.json"):
        WorldObject.from_json(f"{BenchmarkBase.DATA_PATH}/peg.json")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda sim: sim.set_action("robot", np.ones(4)), "5 finite numbers"),
        (lambda sim: sim.set_action("robot", [np.nan] * 5), "5 finite numbers"),
        (lambda sim: sim.get_actuator_indices("crate"), r"robot_name must be one of \['robot'\]"),
        (lambda sim: sim.object_orientation_at_time(0, "box"), "object_name must be one of"),
        (lambda sim: sim.pos_at_time(1), "time must be an integer from 0 to 0"),
        (lambda sim: sim.translate_object(1, 0, "roof"), "fixed voxels"),
        (lambda sim: EvoViewer(sim).render("video"), "mode must be"),
        (lambda sim: EvoViewer(sim, resolution=(0, 5)), "resolution"),
        (lambda sim: EvoViewer(sim, view_size=(4, 0)), "view_size"),
        (lambda sim: EvoViewer(sim).set_tracking_settings(lock_x=True), "a number or False"),
        (lambda _: EvoGymBase(EvoWorld(), render_options={"hide_floor": True}), "'hide_floor'"),
        (lambda _: gymnasium.make("voxgym/Walker-v0", render_options={"hide_floor": True}), "'hide_floor'"),
        (lambda _: evogym.draw([0, 0]), "not all zero"),
    ],
)
def test_bad_input_is_refused_by_name(call, cause, sim):
    with pytest.raises(ValueError, match=cause):
        call(sim)


def test_a_robot_in_two_pieces_is_refused_by_name():
    world = voxgym.EvoWorld()
    world.add_from_array("twins", [[3, 0, 3]], 0, 0)
    with pytest.raises(ValueError, match="'twins': the body is disconnected"):
        EvoSim(world)


def test_a_failed_step_changes_nothing(sim):
    sim.set_action("robot", [1e9] * 5)
    assert (sim.step(), sim.get_time()) == (True, 0)
    sim.set_action("robot", [1] * 5)
    assert (sim.step(), sim.get_time()) == (False, 1)


def test_a_copy_goes_on_alone_and_alike(sim):
    sim.step()
    twins = [copy.deepcopy(sim), pickle.loads(pickle.dumps(sim))]
    sim.step()
    for twin in twins:
        assert (twin.get_time(), twin.step()) == (1, False)
        np.testing.assert_array_equal(twin.pos_at_time(2), sim.pos_at_time(2))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_worker_that_is_forked_after_a_step_can_step(sim):
    def play():
        sim.step()
        task = gymnasium.make("Walker-v0", body=PADDED)
        return sim.pos_at_time(2).tolist(), task.reset()[0].dtype.name

    import voxgym.adapters.evogym.envs  # noqa: F401

    sim.step()
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    worker = context.Process(target=lambda: theirs.send(play()), daemon=True)
    worker.start()
    theirs.close()
    assert ours.recv() == play()
    worker.join()


def test_a_forked_workers_stand_in_loads_a_scene_only_once(sim, monkeypatch):
    sent, loads, load = [], [], Engine._load_and_advance

    def call(function, *arguments):
        sent.append(len(pickle.dumps(arguments)))
        with monkeypatch.context() as in_stand_in:
            in_stand_in.setattr(forks, "generation", 0)
            return function(*arguments)

    monkeypatch.setattr(Engine, "_load_and_advance", lambda *given: loads.append(1) or load(*given))
    monkeypatch.setattr(forks, "stand_in", lambda: SimpleNamespace(call=call))
    monkeypatch.setattr(forks, "generation", 1)
    assert [sim.step() for _ in range(3)] == [False] * 3
    assert (len(sent), len(loads)) == (3, 1)
    assert max(sent) < 20_000


def test_the_viewer_draws_the_place_and_size_that_it_is_told(sim):
    viewer = EvoViewer(sim)
    assert viewer.render("img").shape == (600, 1200, 3)
    viewer.set_pos((12, 2))
    viewer.set_view_size((2, 2))
    viewer.set_resolution((80, 40))
    crate = viewer.render("rgb_array")
    assert [crate[10, 20].tolist(), crate[30, 60].tolist()] == COLORS[[2, 1]].tolist()
    assert count(crate, SKY) == 0


def test_the_viewer_hides_what_it_is_told_to(sim):
    viewer = EvoViewer(sim, view_size=(12, 6))
    shown = viewer.render("img")
    for option, color in [("hide_background", SKY), ("hide_edges", EDGE), ("hide_voxels", COLORS[2])]:
        assert count(shown, color) > 100
        assert count(viewer.render("img", **{option: True}), color) == 0


def test_each_driven_robot_is_drawn_with_its_own_action():
    world = EvoWorld()
    for name, x in (("a", 0), ("b", 2)):
        world.add_from_array(name, [[3]], x, 0)
    sim = EvoSim(world)
    sim.set_action("b", [0.6])
    frame = EvoViewer(sim, pos=(1.5, 0.5), view_size=(3, 1), resolution=(60, 20)).render("img")
    assert frame[10, 10].tolist() == COLORS[3].tolist()
    assert (frame[10, 50] < 0.7 * COLORS[3]).all()


def test_the_camera_holds_the_tracked_objects_and_obeys_its_locks(sim):
    viewer = EvoViewer(sim, resolution=(40, 20))
    viewer.track_objects("robot", "crate")  # from (7, 1) to (13, 5)
    viewer.set_tracking_settings(padding=(3, 0), scale=(0.5, 0))
    viewer.render("img")
    assert [*viewer.pos, *viewer.view_size] == pytest.approx([10, 3, 18, 9])
    sim.translate_object(1, 0, "crate")
    sim.step()
    viewer.render("img")
    assert 10.1 < viewer.pos[0] < 11
    viewer.set_tracking_settings(lock_y=0, lock_height=3)
    viewer.render("img")
    assert [*viewer.pos, *viewer.view_size] == pytest.approx([15, 0, 6, 3], abs=0.01)


def test_the_screen_mode_shows_each_step_in_a_window():
    display = pytest.importorskip("pygame").display
    env = EvoGymBase(yard_with_robot(evogym), render_mode="screen")
    env.default_viewer.set_target_rps(None)
    env.step({})
    assert display.get_surface().get_size() == (1200, 600)
    env.default_viewer.hide_debug_window()
    assert not display.get_init()
    env.default_viewer.show_debug_window()
    assert display.get_init()
    env.close()
    assert not display.get_init()


def test_a_timer_paces_a_loop_and_reports_its_rate(monkeypatch, capsys):
    clock = SimpleNamespace(monotonic=lambda: tick / 1000)
    monkeypatch.setattr(utils, "time", clock)
    tick = 0
    timer = evogym.Timer(20)
    for tick in range(2500):  # noqa: B007  The clock reads it.
        if timer.should_step():
            timer.step(verbose=True)
    assert (timer.total_count, capsys.readouterr().out) == (2, "rps: 21 | avg rps: 21.0\n" * 2)
