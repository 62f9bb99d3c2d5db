"""A task's memory as bytes, so that a search can store it and compare it."""

from typing import Any

import jax
import numpy as np

from voxgym.envs.gridworld.memory import Memory


class Packer:
    """Packs memories that have the form of `like`."""

    def __init__(self, like: Memory) -> None:
        leaves, self._structure = jax.tree.flatten(like)
        self._record = np.dtype([(str(at), leaf.dtype, leaf.shape) for at, leaf in enumerate(leaves)])

    def pack(self, memories: Memory, count: int) -> list[bytes]:
        """The bytes of each of `count` stacked memories, or of one that they all share."""
        records = np.zeros(count, self._record)
        for at, leaf in enumerate(jax.tree.leaves(memories)):
            records[str(at)] = leaf
        return [record.tobytes() for record in records] if self._record.itemsize else [b""] * count

    def unpack(self, packed: bytes) -> Memory:
        record: Any = np.ndarray((), self._record, packed)
        return jax.tree.unflatten(self._structure, [record[name] for name in record.dtype.names])
