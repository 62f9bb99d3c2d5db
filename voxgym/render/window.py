"""A desktop window that shows frames. It needs the `window` extra."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxgym.extras import needs_extra


class Window:
    """Opens when the first frame is shown, with its longer side `size` pixels long."""

    def __init__(self, title: str, size: int, fps: int) -> None:
        self._title, self._size, self._fps = title, size, fps
        self._screen: Any = None
        self._clock: Any = None

    def show(self, frame: NDArray[np.uint8], caption: str) -> None:
        pygame = _pygame()
        picture = pygame.surfarray.make_surface(frame.swapaxes(0, 1))
        if self._screen is None:
            pygame.display.init()
            scale = self._size / max(picture.get_size())
            self._screen = pygame.display.set_mode(
                [max(1, round(side * scale)) for side in picture.get_size()]
            )
            self._clock = pygame.time.Clock()
        pygame.display.set_caption(f"{self._title}: {caption}" if caption else self._title)
        self._screen.blit(pygame.transform.smoothscale(picture, self._screen.get_size()), (0, 0))
        pygame.event.pump()
        self._clock.tick(self._fps)
        pygame.display.flip()

    def close(self) -> None:
        if self._screen is not None:
            _pygame().display.quit()
            self._screen = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_screen": None, "_clock": None}


def _pygame() -> Any:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    with needs_extra("window"):
        import pygame

    return pygame
