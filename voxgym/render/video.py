"""Writes frames to an MP4 file. It needs the `video` extra."""

import io
from collections.abc import Iterable
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from voxgym.core.files import FilePath, replace_file
from voxgym.extras import needs_extra
from voxgym.render.images import check_image_path

with needs_extra("video"):
    import av


def save_mp4(frames: Iterable[NDArray[np.uint8]], path: FilePath, fps: float) -> None:
    """Writes H.264 with halved colour resolution, which is what browsers and slides play."""
    check_image_path(path, ".mp4")
    with av.open(content := io.BytesIO(), "w", format="mp4") as container:
        stream = container.add_stream("h264", Fraction(fps).limit_denominator(1000), {"crf": "18"})
        codec = stream.cctx
        for number, frame in enumerate(frames):
            # Colour is stored for blocks of two by two pixels.
            even = np.pad(frame, ((0, frame.shape[0] % 2), (0, frame.shape[1] % 2), (0, 0)), "edge")
            if number == 0:
                codec.height, codec.width, codec.pix_fmt = *even.shape[:2], "yuv420p"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(even, "rgb24")))
        container.mux(stream.encode())
    replace_file(path, content.getvalue())
