"""The tasks that a run is played on: its own, or those that the user names, observed as in training."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from voxgym import registry
from voxgym.adapters.minigrid import from_minigrid, make_minigrid
from voxgym.commands.targets import id_playing, imported_id, names_worlds, open_worlds, resolve, with_held_out
from voxgym.envs.base import AnyEnvironment
from voxgym.envs.gridworld.env import GridEnv
from voxgym.evaluation import level_count
from voxgym.rollout import Policy
from voxgym.worlds import EvoWorld, Task

if TYPE_CHECKING:
    from voxgym.train.saved_task import SavedTask

_OBSERVING = (
    *("observation", "agent_view_size", "see_through_walls", "image_only", "tile_size", "highlight"),
    *("pixels", "dtype"),
)
_ROBOT = ("body", "connections")


class NamedTask(NamedTuple):
    name: str
    env: AnyEnvironment
    params: Any
    level_names: Sequence[str] = ()  # if its levels are given, and not drawn


def tasks_for(
    saved: SavedTask, targets: Sequence[str], keywords: dict[str, Any], minigrid_seeds: range | None
) -> Iterator[NamedTask]:
    """A task for each id and folder, and one for all the files. With no target, the run's own."""
    if not targets:
        yield _of_id(saved.id, saved.own_keywords() | keywords, minigrid_seeds)
    files = []
    for target in targets:
        if not names_worlds(path := with_held_out(target)):
            env_id = imported_id(target)
            task = GridEnv if minigrid_seeds else registry.lookup(env_id).task
            yield _of_id(env_id, _inherited(saved, task, keywords) | keywords, minigrid_seeds)
        elif minigrid_seeds:
            raise ValueError(f"--minigrid-seeds goes with MiniGrid's ids, and {target} is a file or a folder")
        else:
            worlds = open_worlds(path, keywords)
            for world in worlds:  # A held-out level has the same name wherever voxgym is installed.
                world.source = str(Path(target) / Path(str(world.source)).relative_to(path))
            if Path(path).is_dir():
                yield from _of_worlds(target, worlds, saved, keywords)
            else:
                files += worlds
    yield from _of_worlds(f"{len(files)} files" if len(files) > 1 else "", files, saved, keywords)


def made_for_policy(
    target: str,
    options: tuple[str, ...],
    run: str | None,
    seed: int | None,
    settings: dict[str, Any],
    greedy: bool = False,
) -> tuple[dict[str, Any], AnyEnvironment, Any, Policy | None]:
    """A target's keywords, env and params, and the run's best policy of this seed and these settings."""
    env_id, keywords = resolve(target, options)
    if run is None:
        if settings or seed is not None:
            raise ValueError(
                "--set and --train-seed choose among the agents of --policy; a task's keyword is -o"
            )
        return keywords, *registry.make(env_id, **keywords), None
    from voxgym.train import checkpoints
    from voxgym.train.saved_task import SavedTask

    checkpoint = checkpoints.load(run)
    with checkpoints.reading(run):
        saved = SavedTask.of(checkpoint)
    keywords = _inherited(saved, registry.lookup(env_id).task, keywords) | keywords
    env, params = registry.make(env_id, **keywords)
    policy = checkpoints.load_policy(run, env, params, seed, settings=settings, greedy=greedy)
    return keywords, env, params, policy


def _inherited(saved: SavedTask, task: type[AnyEnvironment], given: dict[str, Any]) -> dict[str, Any]:
    """The run's keywords that say what the agent sees and which robot it drives, if `task` has them."""
    accepted = {field.name for field in dataclasses.fields(task)}
    has_its_own_robot = "world" in accepted or "body" in given
    names = accepted.intersection(_OBSERVING if has_its_own_robot else (*_OBSERVING, *_ROBOT))
    return {name: value for name, value in (saved.keywords or {}).items() if name in names}


def _of_id(env_id: str, keywords: dict[str, Any], seeds: range | None) -> NamedTask:
    if seeds is None:
        env, params = registry.make(env_id, **keywords)
        worlds = getattr(env, "world", None)
        sources = [getattr(one, "source", one) for one in (worlds if isinstance(worlds, tuple) else [worlds])]
        name_levels = all(sources) and len(sources) == level_count(env, params)
        return NamedTask(env_id, env, params, list(map(str, sources)) if name_levels else ())
    shared = {field.name for field in dataclasses.fields(GridEnv)}
    view_size = keywords.get("agent_view_size", GridEnv.agent_view_size)
    of_level = {name: value for name, value in keywords.items() if name not in shared}
    real = make_minigrid(env_id, view_size, **of_level)
    levels = from_minigrid(real, seeds=seeds, agent_view_size=view_size)
    made = registry.make(
        "GridWorld-v0", world=levels, **{name: keywords[name] for name in shared & {*keywords}}
    )
    name = f"{env_id}, MiniGrid's seeds {seeds.start}:{seeds.stop}"
    return NamedTask(name, *made, [f"seed {seed}" for seed in seeds])


def _of_worlds(
    name: str, worlds: list[EvoWorld], saved: SavedTask, keywords: dict[str, Any]
) -> Iterator[NamedTask]:
    """Worlds that cannot share a set are played as several."""
    sets = defaultdict(list)
    for world in worlds:
        task = world.task or Task()
        obstacles = len(task.landmarks or ()) if task.goal == "dodge" else None
        shared = (bool(task.see_through_walls), obstacles) if world.is_gridworld else task.goal
        sets[id_playing(world), shared].append(world)
    for (env_id, _), members in sets.items():
        chosen = _inherited(saved, registry.lookup(env_id).task, keywords) | keywords
        made = _of_id(env_id, chosen | {"world": members if len(members) > 1 else members[0]}, None)
        yield made._replace(name=name or str(members[0].source))
