"""`voxgym play`."""

import sys
from collections.abc import Iterator

import click
import gymnasium

from voxgym.commands.targets import resolve, takes_target
from voxgym.envs.gridworld.actions import Actions
from voxgym.envs.gridworld.env import GridEnv
from voxgym.registry import NAMESPACE, lookup

# Arrows as Unix terminals and Windows send them.
_KEYS = {
    Actions.left: ("a", "\x1b[D", "\x1bOD", "\xe0K"),
    Actions.right: ("d", "\x1b[C", "\x1bOC", "\xe0M"),
    Actions.forward: ("w", "\x1b[A", "\x1bOA", "\xe0H"),
    Actions.pickup: ("p", "\t"),
    Actions.drop: ("o",),
    Actions.toggle: (" ", "t"),
    Actions.done: ("\r", "e"),
}
_ACTIONS = {key: int(action) for action, keys in _KEYS.items() for key in keys}
_HELP = "arrows, a, d, w: move | p: pick up | o: drop | space: toggle | enter: done | r: reset | q: quit"


@click.command()
@takes_target
def play(target: str, options: tuple[str, ...], seed: int) -> None:
    """Play a gridworld in the terminal."""
    env_id, keywords = resolve(target, options)
    if not issubclass(lookup(env_id).task, GridEnv):
        raise ValueError(f"{target} is not a gridworld; watch it with `voxgym rollout --gif FILE`")
    env = gymnasium.make(f"{NAMESPACE}/{env_id}", render_mode="ansi", **keywords)
    env.reset(seed=seed)
    steps, outcome, keys = 0, "", _keys()
    while True:
        click.clear()
        click.echo(f"{env.render()}\nstep {steps}{outcome}\n{_HELP}")
        key = next(keys, "q")
        if key in ("q", "\x1b"):
            return
        if key == "r":
            env.reset()
            steps, outcome = 0, ""
        elif not outcome and _ACTIONS.get(key, -1) in env.action_space:
            _, reward, terminated, truncated, _ = env.step(_ACTIONS[key])
            steps += 1
            if terminated or truncated:
                verdict = "won" if float(reward) > 0 else "lost" if terminated else "out of time"
                outcome = f": {verdict}, with reward {float(reward):.3f}"


def _keys() -> Iterator[str]:
    """Key presses, or the characters that are piped in."""
    keys = iter(click.getchar, "") if sys.stdin.isatty() else sys.stdin.read()
    return (key.lower() if len(key) == 1 else key for key in keys)
