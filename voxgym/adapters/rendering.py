"""Gymnasium's render modes."""

import dataclasses
from operator import itemgetter
from typing import Any

import jax
import numpy as np

from voxgym.adapters.forks import on_host
from voxgym.envs.base import AnyEnvironment
from voxgym.envs.gridworld.env import MAX_TILE_SIZE, GridEnv
from voxgym.render.window import Window
from voxgym.worlds import fields

RENDER_MODES = ["human", "rgb_array", "ansi"]


class Renderer:
    """Draws on the CPU.

    Attributes:
        env: the task, with the keywords that are set for frames. They change no observation.
        keywords: those that can be set.
    """

    def __init__(self, env: AnyEnvironment, mode: str | None, screen_size: int) -> None:
        self.metadata: dict[str, Any] = {"render_modes": env.render_modes, "render_fps": env.render_fps}
        self.env, self._title = env, env.name
        self.set_mode(mode)
        self.keywords = {"screen_size", *("tile_size", "highlight", "agent_pov") * isinstance(env, GridEnv)}
        self._window: Window | None = None
        self.set("screen_size", screen_size)

    def set_mode(self, mode: str | None) -> None:
        self.mode = None if mode is None else fields.word(mode, "render_mode", self.env.render_modes)

    def set(self, name: str, value: Any) -> None:
        if name == "screen_size":
            self.screen_size = fields.integer(value, name, 16, 8192)
            self.close()
        elif name == "tile_size":
            self.env = dataclasses.replace(self.env, tile_size=fields.integer(value, name, 1, MAX_TILE_SIZE))
        else:
            self.env = dataclasses.replace(self.env, **{name: fields.flag(value, name)})

    def __call__(self, states: Any, params: Any, count: int | None = None) -> Any:
        """The frame of one state, or a tuple with those of a batch of `count`. A window shows the first."""
        states = jax.tree.map(np.array, states)
        shown = range(1 if self.mode == "human" else count or 1)
        each = [states] if count is None else [jax.tree.map(itemgetter(index), states) for index in shown]
        frames = on_host(_draw, self.env, self.mode == "ansi", each, params)
        if self.mode != "human":
            return frames[0] if count is None else frames
        self._window = self._window or Window(self._title, self.screen_size, self.env.render_fps)
        self._window.show(frames[0], self.env.caption(each[0]))
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None


def _draw(env: AnyEnvironment, as_text: bool, states: list[Any], params: Any) -> tuple[Any, ...]:
    draw = env.render_text if as_text else env.render_frame
    return tuple(
        draw(state, env.params_of_copy(params, np.int32(index)))  # type: ignore[arg-type]
        for index, state in enumerate(states)
    )
