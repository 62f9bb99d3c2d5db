"""Steps one scene on the CPU for a Python loop, where passing each array apart would cost as much again."""

import pickle
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import numpy as np

from voxgym.adapters import forks
from voxgym.adapters.packing import PackedTree, Packing, Shapes, blank_row, joined
from voxgym.core.arrays import Floats
from voxgym.core.caches import SharedCache
from voxgym.core.jax_internals import compiled_for_short_calls, host_devices
from voxgym.softbody import Motion, Outcome, Physics, Scene
from voxgym.softbody.step import advance_towards, goal_lengths

_MOST_PACKED_BYTES = 2**12  # of a constant, since each step unpacks it


class Engine:
    """Makes no JAX array before its first step. In a forked worker, a copy in the stand-in does the work."""

    def __init__(self, scene: Scene, physics: Physics) -> None:
        self._constants = scene, physics
        self._step: Callable[[Motion, Floats], Outcome] | None = None

    def advance(self, motion: Motion, action: Floats) -> Outcome:
        if forks.generation:
            return forks.stand_in().call(_advance_copy, self._zipped, motion, action)
        with jax.enable_x64(action.dtype == np.float64):
            if self._step is None:
                return forks.on_host(self._load_and_advance, motion, action)
            return self._step(motion, action)  # Once it is compiled, `on_host` would only add time.

    def _load_and_advance(self, motion: Motion, action: Floats) -> Outcome:
        # With room for two actions a voxel, all bodies of one size share the program.
        padded = np.ones(2 * len(self._constants[0].body.types), action.dtype)
        self._step = _program(Shapes.of(self._constants), Shapes.of((motion, padded))).of(self._constants)
        return self._step(motion, action)

    @cached_property
    def _zipped(self) -> bytes:
        """Short enough to send with every step, so that a new stand-in needs no introduction."""
        return zlib.compress(pickle.dumps(self._constants))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_step": None}


@SharedCache
def _copy(zipped: bytes) -> Engine:
    return Engine(*pickle.loads(zlib.decompress(zipped)))


def _advance_copy(zipped: bytes, motion: Motion, action: Floats) -> Outcome:
    return _copy(zipped).advance(motion, action)


@dataclass(frozen=True)
class _Program:
    """`call` takes a row with the constants and then the request, and the large constants apart."""

    call: Callable[..., Any]
    constants: Packing
    request: Packing
    outcome: Packing

    def of(self, constants: tuple[Scene, Physics]) -> Callable[[Motion, Floats], Outcome]:
        """The step of one scene."""
        row = blank_row(self.constants.size + self.request.size)
        packed = PackedTree(self.constants, row)
        packed.write(constants, host_devices()[0])
        given_motion, given_action = PackedTree(self.request, row[self.constants.size :]).read()
        output = np.zeros(self.outcome.size, np.uint8)
        outcome = PackedTree(self.outcome, output).read()

        def step(motion: Motion, action: Floats) -> Outcome:
            for view, values in zip(given_motion, motion, strict=True):
                view[...] = values
            given_action[: len(action)] = action
            output[:] = self.call(row, packed.apart)
            return Outcome(Motion(*map(np.array, outcome.motion)), *(flag.copy() for flag in outcome[1:]))

        return step


@SharedCache
def _program(constant_shapes: Shapes, request_shapes: Shapes) -> _Program:
    constants, request = (
        Packing.of(constant_shapes, _MOST_PACKED_BYTES),
        Packing.of(request_shapes, sys.maxsize),
    )
    flag = jax.ShapeDtypeStruct((), bool)
    outcome = Packing.of(Shapes.of(Outcome(request_shapes.tree[0], flag, flag)), sys.maxsize)  # type: ignore[arg-type]

    def step(row: jax.Array, apart: list[jax.Array]) -> jax.Array:
        scene, physics = constants.unpack(row, apart)
        motion, action = request.unpack(row[constants.size :], ())
        return joined(outcome.pack(advance_towards(scene, physics, motion, goal_lengths(scene, action)))[0])

    shapes = jax.ShapeDtypeStruct((constants.size + request.size,), np.uint8), constants.apart
    if not constant_shapes.tree[0].layout.suits_one_kernel:
        return _Program(jax.jit(step).lower(*shapes).compile(), constants, request, outcome)
    return _Program(compiled_for_short_calls(step, *shapes), constants, request, outcome)
