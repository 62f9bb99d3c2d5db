"""How worlds, states and params show in a notebook."""

import io
from functools import singledispatch
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from voxgym.core.tracing import children

_MOST_ENTRIES_SHOWN = 2


@singledispatch
def picture(thing: Any) -> NDArray[np.uint8] | None:
    """`[height, width, 3]`, or None. The layer that can draw a type registers it here."""
    return None


class Pictured:
    """Gives Jupyter the `picture` of an object."""

    def _repr_png_(self) -> bytes | None:
        from PIL import Image  # It would slow every `import voxgym`.

        if (pixels := picture(self)) is None:
            return None
        content = io.BytesIO()
        Image.fromarray(pixels).save(content, "PNG")
        return content.getvalue()


def short_repr(record: Any) -> str:
    """A pytree class on one line, with the shapes of its larger arrays in place of their values."""
    parts = (f"{name}={_brief(value)}" for name, value in children(record).items())
    return f"{type(record).__name__}({', '.join(parts)})"


def _brief(value: Any) -> str:
    if hasattr(value, "shape") and hasattr(value, "dtype"):
        is_known = isinstance(value, np.ndarray | np.generic) or (
            isinstance(value, jax.Array) and not isinstance(value, jax.core.Tracer)
        )
        if is_known and 0 < value.size <= _MOST_ENTRIES_SHOWN:
            return np.array2string(np.asarray(value), separator=", ").replace("\n", "")
        return f"{value.dtype}{list(value.shape)}"
    return repr(value) if jax.tree_util.all_leaves([value]) else f"{type(value).__name__}(...)"
