"""Each peer's name for a MiniGrid or BabyAI id. A peer has the task if that name is in its registry.

Where a peer has only another version of a task, differing by a small fix to a reward or a placement, that
version stands in: the work is the same, and one more peer can only lower voxgym's ratio.
"""

import re


def envpool_name(task: str) -> str:
    task = re.sub(r"((GoToObject|PutNear).*)-v1", r"\1-v0", task)
    task = re.sub(r"(BabyAI-(GoToImpUnlock|Unlock|.*Debug|.*Carrying))-v1", r"\1-v0", task)
    return task.replace("ObstructedMaze-2Q-v2", "ObstructedMaze-2Q-v1")


def navix_name(task: str) -> str | None:
    if task == "MiniGrid-MultiRoom-N4-S5-v0":
        return None  # this has six rooms; NAVIX's namesake has the four of v1
    name = re.sub(r"MiniGrid-(.*)-v\d+", r"Navix-\1-v0", task)
    # MiniGrid's DoorKey places the agent at random, which NAVIX does only in its Random variants.
    # Empty and Empty-Random start alike in both.
    name = name.replace("DoorKey-", "DoorKey-Random-")
    return re.sub(r"Obstacles-Random-(\d+x\d+)", r"Obstacles-\1-Random", name)


def xminigrid_name(task: str) -> str:
    # Its DoorKey, Empty and EmptyRandom place the agent as MiniGrid's do. Its Memory sizes match none.
    return re.sub(r"-v\d+", "", task).replace("Empty-Random", "EmptyRandom").replace("Pickup", "PickUp")
