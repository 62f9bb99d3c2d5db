"""What the suite times."""

from dataclasses import replace

from benchmarks.comparison import BABYAI_TASKS, EVOGYM_TASKS, HEADLINE_TASKS, MINIGRID_TASKS
from benchmarks.libraries import JAX_PEERS
from benchmarks.records import Workload
from benchmarks.suite.cases import Case
from benchmarks.suite.tables import short_name

DOOR_KEY, WALKER = ("MiniGrid-DoorKey-8x8-v0",), ("Walker-v0",)
FIXED_LAYOUTS = tuple(
    f"MiniGrid-{name}-v0"
    for name in ("Empty-5x5", "Empty-6x6", "Empty-8x8", "Empty-16x16", "DistShift1", "DistShift2")
)

_INTERFACES = {
    "Functional": Workload(),
    "Nested `vmap`": Workload(interface="nested"),
    "gymnax": Workload(interface="gymnax"),
    "`make_vec`, NextStep": Workload(interface="make_vec"),
    "`make_vec`, SameStep": Workload(interface="make_vec", autoreset_mode="SameStep"),
    "`make_vec`, Disabled": Workload(interface="make_vec", autoreset_mode="Disabled"),
    "Stable-Baselines3": Workload(interface="sb3"),
}
_CORES = {"one core": False, "all cores": True}
_ON_GPU = Workload(platform="cuda", all_cores=True)


def functional() -> list[Case]:
    return [Case("Functional, 1,024 gridworlds, one core", MINIGRID_TASKS, Workload())]


def single() -> list[Case]:
    return [Case("`gymnasium.make`, one gridworld", MINIGRID_TASKS, Workload(interface="make"), ["minigrid"])]


def vector() -> list[Case]:
    work = Workload(interface="make_vec", all_cores=True)
    # EnvPool has no Maze ids.
    tasks = [task for task in MINIGRID_TASKS if "-Maze" not in task]
    return [
        Case(f"`make_vec`, {batch:,} gridworlds, all cores", tasks, replace(work, batch=batch), ["envpool"])
        for batch in (16, 1024)
    ]


def quick() -> list[Case]:
    return [
        Case("Functional, fixed layouts won by a script", FIXED_LAYOUTS, Workload(policy="winning")),
        Case("Functional, episodes of at most 8 steps", HEADLINE_TASKS, Workload(max_steps=8)),
    ]


def babyai() -> list[Case]:
    return [
        Case("BabyAI, functional, 1,024 copies, one core", BABYAI_TASKS, Workload(), ["envpool"]),
        Case("BabyAI, episodes as short as a win", BABYAI_TASKS, Workload(policy="quick"), ["envpool"]),
        Case("BabyAI, `gymnasium.make`", BABYAI_TASKS, Workload(interface="make"), ["minigrid"]),
    ]


def voxel() -> list[Case]:
    return [
        Case("Functional, 256 voxel bodies, all cores", EVOGYM_TASKS, Workload(batch=256, all_cores=True))
    ]


def gridworld_batches() -> list[Case]:
    def peers(work: Workload) -> list[str]:
        """Each interface meets the peers that are called in the same way."""
        return ["minigrid", "envpool"] if work.interface in ("make_vec", "sb3") else ["envpool", *JAX_PEERS]

    return [
        Case(
            f"{name}, {cores}",
            DOOR_KEY,
            replace(work, batch=batch, all_cores=all_cores),
            peers(work),
            f"{batch:,}",
        )
        for cores, all_cores in _CORES.items()
        for name, work in _INTERFACES.items()
        for batch in (1, 16, 64, 1000, 65_536)
    ]


def voxel_batches() -> list[Case]:
    def batches(name: str) -> tuple[int, ...]:
        """The physics costs the same through each interface, so two of them cover the sizes."""
        return (1, 16, 64, 1000, 4096) if name in ("Functional", "`make_vec`, NextStep") else (64,)

    return [
        Case(f"{name}, {cores}", WALKER, replace(work, batch=batch, all_cores=all_cores), column=f"{batch:,}")
        for cores, all_cores in _CORES.items()
        for name, work in _INTERFACES.items()
        for batch in batches(name)
        if all_cores or len(batches(name)) > 1
    ]


def observations() -> list[Case]:
    one_env = Workload(interface="make")
    return [
        *(Case(f"View of {size}", DOOR_KEY, Workload(view_size=size)) for size in range(3, 16, 2)),
        *(
            Case(f"`{kind}`", DOOR_KEY, Workload(observation=kind))
            for kind in ("full", "rgb_partial", "rgb_full")
        ),
        Case(
            "`gymnasium.make`, `rgb_partial`",
            DOOR_KEY,
            replace(one_env, observation="rgb_partial"),
            ["minigrid"],
        ),
        Case(
            "`gymnasium.make`, `render()` at each step", DOOR_KEY, replace(one_env, render=True), ["minigrid"]
        ),
        Case("Walker, `gymnasium.make`", WALKER, one_env),
        Case("Walker, `render()` at each step", WALKER, replace(one_env, render=True)),
        Case("Walker, 256 copies, `pixels=64`", WALKER, Workload(batch=256, observation="rgb_full")),
    ]


def sizes() -> list[Case]:
    def grid(label: str, kind: str, size: int) -> Case:
        return Case(label, ["GridWorld-v0"], Workload(world=(kind, size)), ())

    def terrain(width: int) -> Case:
        work = Workload(batch=128, one_body=True, world=("terrain", width))
        return Case(f"Terrain {width:,} wide with {width // 10} objects", ["VoxelWorld-v0"], work, ())

    return [
        *(
            Case(f"{batch:,} copies of DoorKey", DOOR_KEY, Workload(batch=batch), ())
            for batch in (1000, 10_000)
        ),
        *(grid(f"A {side} x {side} gridworld", "large_map", side) for side in (32, 100, 316)),
        *(grid(f"A set of {count:,} levels", "levels", count) for count in (1000, 10_000)),
        *map(terrain, (20, 200, 2000)),
        *(
            Case(f"128 bodies of {side} x {side}", WALKER, Workload(batch=128, body_size=side))
            for side in (5, 10, 16)
        ),
        Case("1,280 bodies of 5 x 5", WALKER, Workload(batch=1280)),
    ]


def gpu_gridworlds() -> list[Case]:
    return [
        Case(short_name(task), [task], replace(_ON_GPU, batch=batch), JAX_PEERS, f"{batch:,}")
        for task in HEADLINE_TASKS
        for batch in (2**10, 2**14, 2**18)
    ]


def gpu_voxel() -> list[Case]:
    return [
        Case("Walker", WALKER, replace(_ON_GPU, batch=batch, one_body=True), (), f"{batch:,}")
        for batch in (2**10, 2**12, 2**14, 2**16)
    ]


HEADLINES = (functional, single, vector, quick, babyai, voxel)
GRIDS = (gridworld_batches, voxel_batches, gpu_gridworlds, gpu_voxel)
LISTS = (observations, sizes)
SECTIONS = {section.__name__: section for section in (*HEADLINES, *GRIDS, *LISTS)}
