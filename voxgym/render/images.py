"""Writes frames to image files."""

import io
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from voxgym.core.files import FilePath, check_writable, replace_file


def check_image_path(path: FilePath, suffix: str) -> None:
    """Refuses a path that cannot be written, or whose name promises another format than `suffix`."""
    if Path(path).suffix.lower() not in (suffix, ""):
        raise ValueError(f"{os.fspath(path)}: the file is a {suffix[1:].upper()}; end its name with {suffix}")
    check_writable(path)


def save_png(frame: NDArray[np.uint8], path: FilePath) -> None:
    check_image_path(path, ".png")
    content = io.BytesIO()
    Image.fromarray(frame).save(content, "PNG")
    replace_file(path, content.getvalue())


def save_gif(frames: Iterable[NDArray[np.uint8]], path: FilePath, fps: float) -> None:
    """Writes a looping GIF. Pillow's `save` would hold every frame, and choose colours for all of each."""
    check_image_path(path, ".gif")
    # Browsers slow down any frame that is shorter than 20 ms.
    duration = max(20, round(1000 / fps))
    parts: list[bytes] = []
    before = None
    for frame in frames:
        rows, cols = (slice(0, None),) * 2 if before is None else _changed(before, frame)
        patch = Image.fromarray(frame[rows, cols]).quantize(method=Image.Quantize.FASTOCTREE)
        if before is None:
            parts += GifImagePlugin.getheader(patch.copy(), info={"loop": 0})[0]
        parts += GifImagePlugin.getdata(
            patch, (cols.start, rows.start), duration=duration, disposal=1, include_color_table=True
        )
        before = frame.copy()
    replace_file(path, b"".join([*parts, b";"]))


def _changed(before: NDArray[np.uint8], now: NDArray[np.uint8]) -> tuple[slice, slice]:
    """The rows and columns around all that differs, or one pixel if nothing does."""
    differs = (before != now).reshape(len(now), -1)
    rows, cols = np.flatnonzero(differs.any(axis=1)), np.flatnonzero(differs.any(axis=0)) // now.shape[2]
    if not rows.size:
        return slice(0, 1), slice(0, 1)
    return slice(int(rows[0]), rows[-1] + 1), slice(int(cols[0]), cols[-1] + 1)
