"""Reads what either package says: run where the real EvoGym is installed, it records `READINGS`.

Each probe takes a package, the real `evogym` or `voxgym.adapters.evogym`, and returns plain data. Where the
real one runs, this imports nothing of voxgym.
"""

import contextlib
import importlib
import inspect
import io
import json
import random
import tempfile
import warnings
from pathlib import Path

import gymnasium
import numpy as np

from benchmarks.evogym_programs import EXAMPLES, PROGRAMS, load_program

YARD = str(EXAMPLES / "yard.json")
PADDED = np.array([[0, 0, 0, 0, 0], [0, 3, 1, 4, 0], [0, 4, 2, 3, 0], [0, 3, 0, 0, 0], [0, 0, 0, 0, 0]])
READINGS = Path(__file__).parent / "fixtures" / "evogym-readings.json"
PROBES = {}


def probe(function):
    PROBES[function.__name__] = function
    return function


def plain(value):
    """As JSON gives it back."""
    return json.loads(json.dumps(value, default=lambda array: array.tolist()))


def printed(function, *arguments):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        function(*arguments)
    return text.getvalue()


def described(obj):
    return {
        "text": [obj.name, obj.get_name(), str(obj), repr(obj)],
        "place": [obj.get_pos(), list(obj.pos), list(obj.grid_size)],
        "types": [obj.grid, obj.get_structure()],
        "voxels": sorted(map(list, obj.voxels)),
        "links": sorted({tuple(link) for link in obj.get_connections().T.tolist()}),
        "neighbors": sorted({(*one, *other) for one, linked in obj.neighbors.items() for other in linked}),
    }


def yard_with_robot(evogym):
    world = evogym.EvoWorld.from_json(YARD)
    world.add_from_array("robot", PADDED, 15, 1)
    world.move_object("robot", 6, 1)
    return world


def program(name):
    steps = 400 if name == "genetic_algorithm" else 10  # ten for each body
    return lambda evogym: load_program(name, evogym.__name__)["main"](steps)


PROBES.update({name: program(name) for name in PROGRAMS})


@probe
def utilities(evogym):
    random.seed(0)
    robots = [evogym.sample_robot(shape) for shape in ((5, 5), (2, 7), (1, 1))]
    robots.append(evogym.sample_robot(robot_shape=(4, 3), pd=np.array([1, 0, 2, 3, 0.5])))
    first, second = evogym.Pair(7, -3), evogym.Pair(x=2, y=5)
    pairs = [first + second, first - 1, first * second, first / 2, first // second, first % second]
    pairs += [first.abs(), first.each_max(second), first.each_min(second), first.copy()]
    bodies = [np.array(body) for body in ([[1, 0], [0, 3]], [[1, 2]], [[0]], [[4, 5]])]
    timer = evogym.Timer(target_step_frequency=2)
    for _ in range(100):
        timer.step(verbose=False)
    return {
        "constants": [evogym.VOXEL_TYPES, sorted(evogym.BASELINE_ENV_NAMES)],
        "robots": [(body, links, evogym.hashable(body)) for body, links in robots],
        "draws": [evogym.draw(pd) for pd in [evogym.get_uniform(7), [0, 0.5, 3]] * 20],
        "next": random.random(),
        "checks": [
            (evogym.is_connected(body), evogym.has_actuator(body), evogym.get_full_connectivity(body))
            for body in bodies
        ],
        "pairs": [(pair.x, pair.y, pair[0], str(pair), repr(pair), pair == first) for pair in pairs],
        "timer": [timer.should_step(), timer.total_count],
    }


@probe
def worlds(evogym):
    world = yard_with_robot(evogym)
    world.translate_object("roof", 25, 3)
    crate = world.remove_object("crate")
    twin = crate.copy()
    twin.rename("twin")
    twin.set_pos(13, 2)
    twin.translate(1, -1)
    world.add_object(twin)
    cut = evogym.WorldObject.from_array("cut", np.full((2, 2), 2), np.array([[0, 1, 2], [1, 3, 3]]))
    parsed, loaded, filled = (evogym.WorldObject() for _ in range(3))
    record = json.loads(Path(YARD).read_text())
    size = evogym.Pair(record["grid_width"], record["grid_height"])
    parsed.load_from_parsed_json("parsed", record["objects"]["crate"], size)
    record["objects"] = {"roof": record["objects"]["roof"]}
    filled.load_from_array("filled", PADDED)
    objects = [crate, cut, parsed, loaded, filled, world.remove_object("roof")]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "roof.json")).write_text(json.dumps(record))
        loaded.load_from_json(path)
        world.add_from_json(path)
        objects.append(evogym.WorldObject.from_json(path))
    return {
        "objects": [described(obj) for obj in (*world.objects.values(), *objects)],
        "grid": [world.grid, list(world.grid_size)],
        "printed": [printed(world.pretty_print), printed(world.pretty_print, 12)],
    }


@probe
def simulator(evogym):
    """A padded body, actions out of range, and going back in time."""
    sim, readings = evogym.EvoSim(yard_with_robot(evogym)), []

    def play(steps):
        readings.append([sim.step() for _ in range(steps)])
        now = sim.get_time()
        readings.append([now, sim.object_pos_at_time(now, "robot"), sim.object_vel_at_time(now - 1, "crate")])

    play(2)
    sim.set_action("robot", np.array([0.3, 2.0, 1.0, 1.7, 0.5]))
    play(8)
    readings.append(sim.object_orientation_at_time(9, "robot"))
    sim.revert(7)
    play(2)
    sim.translate_object(0.35, 0.5, "crate")
    play(1)
    sim.reset()  # The action stays.
    play(3)
    return [sim.VOXEL_SIZE, sim.get_actuator_indices("robot"), readings]


@probe
def no_robot(evogym):
    world = evogym.EvoWorld()
    world.add_from_array("plank", np.array([[5, 5, 5, 2, 1, 2]]), 0, 1)
    sim = evogym.EvoSim(world)
    return [[sim.step() for _ in range(10)], sim.pos_at_time(10), sim.vel_at_time(10)]


def read_env(env):
    now, readings = env.get_time(), {}
    for name in ("get_pos_com_obs", "get_vel_com_obs", "get_relative_pos_obs", "get_ort_obs"):
        readings[name] = getattr(env, name)("robot")
    for name in ("object_pos_at_time", "object_vel_at_time", "object_orientation_at_time"):
        readings[name] = getattr(env, name)(now // 2, "robot")
    for name in ("get_floor_obs", "get_ceil_obs"):
        readings[name] = getattr(env, name)("robot", ["ground"], 4)
    return readings | {
        "time": now,
        "actions": [env.get_actuator_indices("robot"), env.get_dim_action_space("robot"), env.VOXEL_SIZE],
        "world": [env.pos_at_time(now)[:, ::7], env.vel_at_time(now)[:, ::7]],
        "sim": env.sim.object_pos_at_time(now, "robot"),
    }


@probe
def benchmark_base(evogym):
    envs = importlib.import_module(f"{evogym.__name__}.envs")
    world = evogym.EvoWorld.from_json(f"{envs.BenchmarkBase.DATA_PATH}/Walker-v0.json")
    world.add_from_array("robot", PADDED, 1, 1)
    env = envs.BenchmarkBase(world)
    failures = [env.step({"robot": np.linspace(0.4, 1.9, 5, dtype=np.float32)}) for _ in range(10)]
    return [failures, read_env(env), env.render()]


@probe
def task(evogym):
    importlib.import_module(f"{evogym.__name__}.envs")
    env = gymnasium.make("Walker-v0", body=PADDED)
    readings = [read_env(env.unwrapped), env.spec.max_episode_steps, env.reset()[0]]
    for action in np.random.default_rng(0).uniform(0.6, 1.6, (10, 5)):
        readings.append(env.step(action)[:4])
    readings += [read_env(env.unwrapped), described(env.unwrapped.world.objects["robot"])]
    env.unwrapped.sim.revert(8)
    readings += [env.step(np.ones(5))[0], env.unwrapped.get_time(), env.reset()[0], env.unwrapped.get_time()]
    return readings


@probe
def every_task(evogym):
    """Each point's place at the start, weighted by its number so that the order counts."""
    importlib.import_module(f"{evogym.__name__}.envs")
    readings = {}
    for name in sorted(set(evogym.BASELINE_ENV_NAMES) - {"Catcher-v0"}):
        points = gymnasium.make(name, body=np.array([[3, 4]])).unwrapped.pos_at_time(0)
        readings[name] = np.average(points, axis=1, weights=np.arange(points.shape[1]))
    return readings


def public_names(evogym):
    """Each with its parameters, if it is a function. Names that come from other libraries are left out."""

    def is_own(value, module):
        if inspect.ismodule(value):
            return value.__name__.startswith(f"{module.__name__}.")
        return isinstance(value, dict | list) or getattr(value, "__module__", "").startswith(
            ("evogym", "voxgym")
        )

    def parameters(value):
        if not inspect.isfunction(value := getattr(value, "__func__", value)):
            return None
        return [
            [name, None if own.default is own.empty else own.default]
            for name, own in inspect.signature(value).parameters.items()
        ]

    names = {}
    for module, prefix in ((evogym, ""), (evogym.envs, "envs.")):
        for name, value in vars(module).items():
            if name[0] != "_" and is_own(value, module):
                names[prefix + name] = parameters(value.__init__ if inspect.isclass(value) else value)
    sim = evogym.EvoSim(world := yard_with_robot(evogym))
    things = [world, world.objects["robot"], sim, evogym.EvoViewer(sim), evogym.Pair(0, 0), evogym.Timer()]
    for thing in (*things, evogym.envs.EvoGymBase(world), evogym.envs.BenchmarkBase(world)):
        for name in set(dir(thing)) - set(dir(gymnasium.Env)) - {"action_space", "observation_space"}:
            if name[0] != "_":
                names[f"{type(thing).__name__}.{name}"] = parameters(getattr(thing, name))
    return dict(sorted(names.items()))


if __name__ == "__main__":
    import evogym.envs

    from benchmarks.runners.evogym import repair_one_voxel_objects

    warnings.simplefilter("ignore")
    repair_one_voxel_objects()
    results = {name: function(evogym) for name, function in PROBES.items()} | {"names": public_names(evogym)}
    READINGS.write_text(json.dumps(plain(results), separators=(",", ":")))
