"""Writes frames to image files."""

import io
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from voxgym.worlds.files import FilePath, replace_file


def save_png(frame: NDArray[np.uint8], path: FilePath) -> None:
    content = io.BytesIO()
    Image.fromarray(frame).save(content, "PNG")
    replace_file(path, content.getvalue())


def save_gif(frames: Iterable[NDArray[np.uint8]], path: FilePath, fps: float) -> None:
    """Writes a looping GIF."""
    pictures = (Image.fromarray(frame).quantize(method=Image.Quantize.FASTOCTREE) for frame in frames)
    content = io.BytesIO()
    # Browsers slow down any frame that is shorter than 20 ms.
    duration = max(20, round(1000 / fps))
    next(pictures).save(content, "GIF", save_all=True, append_images=pictures, duration=duration, loop=0)
    replace_file(path, content.getvalue())
