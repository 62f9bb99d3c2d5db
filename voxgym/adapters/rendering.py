"""Gymnasium's render modes."""

from typing import Any

from voxgym.envs.base import AnyEnvironment
from voxgym.render.window import Window
from voxgym.worlds import fields

RENDER_MODES = ["human", "rgb_array", "ansi"]


class Renderer:
    def __init__(self, env: AnyEnvironment, mode: str | None, screen_size: int) -> None:
        self.metadata = {"render_modes": env.render_modes, "render_fps": env.render_fps}
        self.mode = None if mode is None else fields.word(mode, "render_mode", env.render_modes)
        self._env = env
        self._window = Window(env.name, fields.integer(screen_size, "screen_size", 16, 8192), env.render_fps)

    def __call__(self, state: Any, params: Any) -> Any:
        match self.mode:
            case "ansi":
                return self._env.render_text(state, params)
            case "rgb_array":
                return self._env.render_frame(state, params)
            case "human":
                self._window.show(self._env.render_frame(state, params), self._env.caption(state))
        return None

    def close(self) -> None:
        self._window.close()
