"""The gridworld ids: MiniGrid 3.4.0's, BabyAI among them, and two of voxgym's own."""

from voxgym.envs.entry import Entry, entry
from voxgym.envs.gridworld.babyai.ids import BABYAI_IDS
from voxgym.envs.gridworld.tasks.crossing import Crossing
from voxgym.envs.gridworld.tasks.dist_shift import DistShift
from voxgym.envs.gridworld.tasks.door_key import DoorKey
from voxgym.envs.gridworld.tasks.dynamic_obstacles import DynamicObstacles
from voxgym.envs.gridworld.tasks.empty import Empty
from voxgym.envs.gridworld.tasks.fetch import Fetch
from voxgym.envs.gridworld.tasks.four_rooms import FourRooms
from voxgym.envs.gridworld.tasks.go_to import GoToDoor, GoToObject
from voxgym.envs.gridworld.tasks.grid_world import GridWorld
from voxgym.envs.gridworld.tasks.key_corridor import KeyCorridor
from voxgym.envs.gridworld.tasks.lava_gap import LavaGap
from voxgym.envs.gridworld.tasks.locked_room import LockedRoom
from voxgym.envs.gridworld.tasks.maze import Maze
from voxgym.envs.gridworld.tasks.memory import Memory
from voxgym.envs.gridworld.tasks.multi_room import MultiRoom
from voxgym.envs.gridworld.tasks.obstructed_maze import ObstructedDoor, ObstructedMaze
from voxgym.envs.gridworld.tasks.playground import Playground
from voxgym.envs.gridworld.tasks.put_near import PutNear
from voxgym.envs.gridworld.tasks.red_blue_doors import RedBlueDoors
from voxgym.envs.gridworld.tasks.scattered_walls import ScatteredWalls
from voxgym.envs.gridworld.tasks.unlock import BlockedUnlockPickup, Unlock, UnlockPickup

_CROSSINGS = ((9, 1), (9, 2), (9, 3), (11, 5))
_TWO_DOORS = {"agent_room": (2, 1), "num_quarters": 1, "num_rooms_visited": 4}
_ONE_QUARTER = {"num_quarters": 1, "num_rooms_visited": 5}
_TWO_QUARTERS = {"num_quarters": 2, "num_rooms_visited": 11}

_MINIGRID: dict[str, Entry] = {
    "BlockedUnlockPickup-v0": entry(BlockedUnlockPickup),
    "DistShift1-v0": entry(DistShift, strip2_row=2),
    "DistShift2-v0": entry(DistShift, strip2_row=5),
    **{f"DoorKey-{n}x{n}-v0": entry(DoorKey, size=n) for n in (5, 6, 8, 16)},
    **{
        f"Dynamic-Obstacles-{n}x{n}-v0": entry(DynamicObstacles, size=n, n_obstacles=n // 2)
        for n in (5, 6, 8, 16)
    },
    **{
        f"Dynamic-Obstacles-Random-{n}x{n}-v0": entry(
            DynamicObstacles, size=n, n_obstacles=n // 2, agent_start_pos=None
        )
        for n in (5, 6)
    },
    **{f"Empty-{n}x{n}-v0": entry(Empty, size=n) for n in (5, 6, 8, 16)},
    **{f"Empty-Random-{n}x{n}-v0": entry(Empty, size=n, agent_start_pos=None) for n in (5, 6)},
    **{f"Fetch-{n}x{n}-N{k}-v0": entry(Fetch, size=n, numObjs=k) for n, k in ((5, 2), (6, 2), (8, 3))},
    "FourRooms-v0": entry(FourRooms),
    **{f"GoToDoor-{n}x{n}-v0": entry(GoToDoor, size=n) for n in (5, 6, 8)},
    **{f"GoToObject-{n}x{n}-N2-v1": entry(GoToObject, size=n) for n in (6, 8)},
    **{f"KeyCorridorS3R{rows}-v0": entry(KeyCorridor, room_size=3, num_rows=rows) for rows in (1, 2, 3)},
    **{f"KeyCorridorS{size}R3-v0": entry(KeyCorridor, room_size=size) for size in (4, 5, 6)},
    **{f"LavaCrossingS{n}N{k}-v0": entry(Crossing, size=n, num_crossings=k) for n, k in _CROSSINGS},
    **{f"LavaGapS{n}-v0": entry(LavaGap, size=n) for n in (5, 6, 7)},
    "LockedRoom-v0": entry(LockedRoom),
    **{f"MazeLavaS{n}-v0": entry(Maze, size=n) for n in (9, 11, 15)},
    **{f"MazeS{n}-v0": entry(Maze, size=n, obstacle_type="wall") for n in (9, 11, 15)},
    **{f"MemoryS{n}-v0": entry(Memory, size=n) for n in (7, 9, 11, 13)},
    **{f"MemoryS{n}Random-v0": entry(Memory, size=n, random_length=True) for n in (13, 17)},
    "MultiRoom-N2-S4-v0": entry(MultiRoom, minNumRooms=2, maxNumRooms=2, maxRoomSize=4),
    "MultiRoom-N4-S5-v0": entry(MultiRoom, maxRoomSize=5),  # Six rooms despite its name, as in MiniGrid.
    "MultiRoom-N4-S5-v1": entry(MultiRoom, minNumRooms=4, maxNumRooms=4, maxRoomSize=5),
    "MultiRoom-N6-v0": entry(MultiRoom),
    "ObstructedMaze-1Dl-v0": entry(ObstructedDoor, key_in_box=False, blocked=False),
    "ObstructedMaze-1Dlh-v0": entry(ObstructedDoor, blocked=False),
    "ObstructedMaze-1Dlhb-v0": entry(ObstructedDoor),
    "ObstructedMaze-2Dl-v0": entry(ObstructedMaze, **_TWO_DOORS, key_in_box=False, blocked=False),
    "ObstructedMaze-2Dlh-v0": entry(ObstructedMaze, **_TWO_DOORS, blocked=False),
    "ObstructedMaze-2Dlhb-v0": entry(ObstructedMaze, **_TWO_DOORS),
    "ObstructedMaze-2Dlhb-v1": entry(ObstructedMaze, **_TWO_DOORS, keys_last=True),
    "ObstructedMaze-1Q-v0": entry(ObstructedMaze, **_ONE_QUARTER),
    "ObstructedMaze-1Q-v1": entry(ObstructedMaze, **_ONE_QUARTER, keys_last=True),
    "ObstructedMaze-2Q-v0": entry(ObstructedMaze, **_TWO_QUARTERS, agent_room=(2, 1)),
    "ObstructedMaze-2Q-v1": entry(ObstructedMaze, **_TWO_QUARTERS, agent_room=(2, 1), keys_last=True),
    "ObstructedMaze-2Q-v2": entry(ObstructedMaze, **_TWO_QUARTERS, keys_last=True),
    "ObstructedMaze-Full-v0": entry(ObstructedMaze),
    "ObstructedMaze-Full-v1": entry(ObstructedMaze, keys_last=True),
    "Playground-v0": entry(Playground),
    **{f"PutNear-{n}x{n}-N{k}-v1": entry(PutNear, size=n, numObjs=k) for n, k in ((6, 2), (8, 3))},
    **{f"RedBlueDoors-{n}x{n}-v0": entry(RedBlueDoors, size=n) for n in (6, 8)},
    **{
        f"SimpleCrossingS{n}N{k}-v0": entry(Crossing, size=n, num_crossings=k, obstacle_type="wall")
        for n, k in _CROSSINGS
    },
    "Unlock-v0": entry(Unlock),
    "UnlockPickup-v0": entry(UnlockPickup),
}

GRIDWORLD_IDS = {
    **{f"MiniGrid-{name}": row for name, row in _MINIGRID.items()},
    **BABYAI_IDS,
    "ScatteredWalls-v0": entry(ScatteredWalls),
    "GridWorld-v0": entry(GridWorld),
}
