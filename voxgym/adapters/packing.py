"""A pytree of arrays as one row of bytes. A call into JAX costs a few microseconds for each array."""

import math
from dataclasses import dataclass
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

_ALIGNMENT = 8


@dataclass(frozen=True)
class Packing:
    """Where each leaf lies in the row."""

    structure: Any
    leaves: tuple[tuple[tuple[int, ...], np.dtype[Any], int], ...]  # shape, dtype and offset
    size: int

    @classmethod
    def of(cls, shapes: Any) -> Self:
        leaves, structure = jax.tree.flatten(shapes)
        offsets = np.cumsum([0] + [_padded_size(leaf.shape, leaf.dtype) for leaf in leaves]).tolist()
        places = tuple((leaf.shape, leaf.dtype, at) for leaf, at in zip(leaves, offsets, strict=False))
        return cls(structure, places, offsets[-1])

    def pack(self, tree: Any) -> Array:
        pieces = []
        for leaf, (shape, dtype, _) in zip(self.structure.flatten_up_to(tree), self.leaves, strict=True):
            piece = jnp.ravel(leaf).astype(dtype).view(jnp.uint8)
            pieces.append(jnp.pad(piece, (0, _padded_size(shape, dtype) - piece.size)))
        return jnp.concatenate(pieces)

    def unpack(self, row: Array) -> Any:
        return self.structure.unflatten(
            lax.slice_in_dim(row, offset, offset + math.prod(shape) * dtype.itemsize)
            .view(dtype)
            .reshape(shape)
            for shape, dtype, offset in self.leaves
        )

    def views(self, row: NDArray[np.uint8]) -> Any:
        """The tree as NumPy arrays that read and write `row` itself."""
        return self.structure.unflatten(np.ndarray(shape, dtype, row, at) for shape, dtype, at in self.leaves)


def _padded_size(shape: tuple[int, ...], dtype: np.dtype[Any]) -> int:
    return math.ceil(math.prod(shape) * dtype.itemsize / _ALIGNMENT) * _ALIGNMENT
