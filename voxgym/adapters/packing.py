"""A pytree's small arrays as one row of bytes. A call into JAX costs a microsecond or two for each array."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, ShapeDtypeStruct, lax
from jax.sharding import Sharding
from numpy.typing import NDArray

from voxgym.core.platforms import stored

_ALIGNMENT = 8
_ROW_ALIGNMENT = 64


class Shapes(NamedTuple):
    """A pytree's structure, shapes and dtypes, in a form that can key a cache."""

    structure: Any
    leaves: tuple[ShapeDtypeStruct, ...]

    @classmethod
    def of(cls, tree: Any) -> Self:
        leaves, structure = jax.tree.flatten(tree)
        types = map(jax.typeof, leaves)
        return cls(structure, tuple(ShapeDtypeStruct(t.shape, t.dtype, weak_type=t.weak_type) for t in types))

    @property
    def tree(self) -> Any:
        return self.structure.unflatten(self.leaves)

    def batched(self, count: int | None) -> Self:
        batch = () if count is None else (count,)
        return self._replace(
            leaves=tuple(ShapeDtypeStruct(batch + like.shape, like.dtype) for like in self.leaves)
        )


class Packing(NamedTuple):
    """Where each leaf lies in the row."""

    structure: Any
    places: tuple[tuple[ShapeDtypeStruct, int | None], ...]  # no offset for a leaf that travels apart
    size: int

    @classmethod
    def of(cls, shapes: Shapes, most_bytes: int) -> Self:
        """Leaves of more than `most_bytes` stay apart, since copying them costs more than passing them."""
        places, size = [], 0
        for like in shapes.leaves:
            fits = isinstance(like.dtype, np.dtype) and _bytes(like) <= most_bytes
            places.append((like, size if fits else None))
            size += _bytes(like) + _padding(like) if fits else 0
        return cls(shapes.structure, tuple(places), size)

    @property
    def apart(self) -> list[ShapeDtypeStruct]:
        return [like for like, at in self.places if at is None]

    def pack(self, tree: Any) -> tuple[list[Array], list[Array]]:
        """The pieces of the row, and the leaves apart."""
        pieces: list[Array] = []
        apart = []
        for leaf, (like, at) in zip(self.structure.flatten_up_to(tree), self.places, strict=True):
            if at is None:
                apart.append(leaf)
            else:
                # Fused with the flattening, a batch of images would be computed anew for each byte.
                leaf = stored(leaf) if like.ndim > 3 else leaf
                pieces += (
                    jnp.ravel(leaf).astype(like.dtype).view(jnp.uint8),
                    jnp.zeros(_padding(like), jnp.uint8),
                )
        return pieces, apart

    def unpack(self, row: Array, apart: Sequence[Array]) -> Any:
        def read(like: ShapeDtypeStruct, at: int) -> Array:
            leaf = lax.slice_in_dim(row, at, at + _bytes(like)).view(like.dtype).reshape(like.shape)
            # A Python number must go on taking the dtype of what it meets.
            return (
                lax.full_like(like.dtype.type(0).item(), leaf, shape=like.shape) if like.weak_type else leaf
            )

        rest = iter(apart)
        return self.structure.unflatten(
            next(rest) if at is None else read(like, at) for like, at in self.places
        )


class PackedTree:
    """The values of a packed tree, on the host.

    Attributes:
        apart: the leaves that are not in the row.
    """

    def __init__(self, packing: Packing, row: NDArray[np.uint8]) -> None:
        self.apart: list[Any] = []
        self._structure, self._shapes = packing.structure, [like for like, _ in packing.places]
        self._views = [
            None if at is None else np.ndarray(like.shape, like.dtype, row, at) for like, at in packing.places
        ]
        self._all_views = None if packing.apart else self._structure.unflatten(self._views)

    def read(self) -> Any:
        """The tree. The leaves in the row are views of it."""
        if not self.apart:
            return self._all_views
        rest = iter(self.apart)
        return self._structure.unflatten([next(rest) if view is None else view for view in self._views])

    def write(self, tree: Any, sharding: Sharding) -> None:
        """Copies the tree in, or raises `ValueError` and changes nothing."""
        leaves, apart = self._structure.flatten_up_to(tree), []
        for leaf, like in zip(leaves, self._shapes, strict=True):
            if np.shape(leaf) != like.shape:
                raise ValueError(
                    f"an array of shape {np.shape(leaf)} cannot replace one of shape {like.shape}"
                )
        for view, leaf, like in zip(self._views, leaves, self._shapes, strict=True):
            if view is not None:
                view[...] = leaf
            elif isinstance(leaf, Array) and leaf.dtype == like.dtype:
                apart.append(jax.device_put(leaf, sharding, may_alias=False))
            else:  # On CPU, `device_put` shares a NumPy array's memory even when told not to.
                apart.append(jax.device_put(np.array(leaf, like.dtype), sharding))
        self.apart = apart


def blank_row(size: int) -> NDArray[np.uint8]:
    """Zeros at an address from which JAX reads without a copy. That saves a sixth of a single env's step."""
    memory = np.zeros(size + _ROW_ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % _ROW_ALIGNMENT :][:size]


def joined(pieces: Sequence[Array]) -> Array:
    """The row. Fused with what makes its pieces, a concatenation would look up the piece of every byte."""
    return jnp.concatenate([np.zeros(0, np.uint8), *stored([piece for piece in pieces if piece.size])])


def _bytes(like: ShapeDtypeStruct) -> int:
    return math.prod(like.shape) * int(like.dtype.itemsize)


def _padding(like: ShapeDtypeStruct) -> int:
    return -_bytes(like) % _ALIGNMENT
