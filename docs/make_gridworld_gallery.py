"""Writes docs/gridworlds/ from the registry: `python docs/make_gridworld_gallery.py`."""

import dataclasses
import inspect
import re
from collections import defaultdict
from pathlib import Path

import jax

import voxgym
from voxgym.envs.gridworld.actions import Actions
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.ids import GRIDWORLD_IDS
from voxgym.render.images import save_png

FOLDER = Path(__file__).parent / "gridworlds"
PICTURE_WIDTH = 320

DIFFERENCES = {
    "DynamicObstacles": "Under Gymnasium an action past `forward` raises; under `jit` it turns left, as in "
    "MiniGrid. An obstacle with a free neighbour always moves, where MiniGrid's 100 tries fail up to 7 "
    "times in a million.",
    "MultiRoom": "More rooms than are likely to fit are refused, where MiniGrid might search for ever.",
    "PutNear": "More objects than are sure to fit are refused, where MiniGrid might search for ever.",
    "GridWorld": "MiniGrid has no such id. See [your own gridworlds](../own-gridworlds.md).",
}
VERSIONS = {
    "MultiRoom": "`N4-S5-v0` has six rooms, as in MiniGrid; `v1` has four.",
    "ObstructedMaze": "In `v0` a blocking ball can replace a key, which may leave the level unsolvable. "
    "`v1` prevents that, and `2Q-v2` also starts the agent in the middle room.",
}


def families():
    """Each task's ids, by the name of its page."""
    found = defaultdict(list)
    for env_id, entry in GRIDWORLD_IDS.items():
        found[re.sub(r"(?<=.)(?=[A-Z])", "-", entry.task.__name__).lower()].append(env_id)
    return dict(sorted(found.items()))


def summary(thing):
    return inspect.getdoc(thing).splitlines()[0]


def family_page(name, env_ids):
    env, params = voxgym.make(env_ids[0])
    shared = {field.name for field in dataclasses.fields(GridEnv)}
    own = [field.name for field in dataclasses.fields(env) if field.name not in shared]
    rows = []
    for env_id in env_ids:
        one, its_params = voxgym.make(env_id)
        height, width = its_params.cells.shape[-2:]
        values = ", ".join(f"`{keyword}={getattr(one, keyword)!r}`" for keyword in own)
        rows.append(f"| `{env_id}` | {width} x {height} | {its_params.max_steps_in_episode} | {values} |")
    actions = ", ".join(f"`{action.name}`" for action in list(Actions)[: env.num_actions])
    sight = (
        "Nothing hides anything."
        if params.see_through_walls
        else "Walls and closed doors hide what lies behind."
    )
    sections = {
        "Goal": summary(env),
        "Observation": f"The [usual](../minigrid.md#observations) image, direction and mission. {sight}",
        "Action": f"{actions}.",
        "Reward": "`1 - 0.9 * steps / max_steps` for a win, and 0 otherwise unless the ending says more.",
        "Ending": f"{summary(env.rules)} Lava loses, and `max_steps` truncates.",
        "Ids": "\n".join(["| Id | Map | `max_steps` | Keywords |", "|---|---|---|---|", *rows]),
        "Differences": DIFFERENCES.get(
            type(env).__name__, "None beyond [those of every task](../minigrid.md#differences)."
        ),
        "Versions": VERSIONS.get(type(env).__name__, "One."),
    }
    body = "".join(f"\n## {heading}\n\n{text}\n" for heading, text in sections.items())
    return f"# {type(env).__name__}\n\n![A level of {env_ids[-1]}]({name}.png)\n{body}"


def pages():
    written = {f"{name}.md": family_page(name, env_ids) for name, env_ids in families().items()}
    rows = ["# Gridworlds", "", "| Family | | Ids | Goal |", "|---|---|---|---|"]
    for name, env_ids in families().items():
        task = GRIDWORLD_IDS[env_ids[0]].task
        picture = f'<img src="{name}.png" width="120" alt="">'
        rows.append(f"| [{task.__name__}]({name}.md) | {picture} | {len(env_ids)} | {summary(task)} |")
    return written | {"README.md": "\n".join(rows) + "\n"}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file_name, text in pages().items():
        (FOLDER / file_name).write_text(text, encoding="utf-8")
    for name, env_ids in families().items():
        width = voxgym.make(env_ids[-1])[1].cells.shape[-1]
        env, params = voxgym.make(env_ids[-1], tile_size=min(64, PICTURE_WIDTH // width))
        save_png(env.render_frame(env.reset(jax.random.key(1), params)[1], params), FOLDER / f"{name}.png")
