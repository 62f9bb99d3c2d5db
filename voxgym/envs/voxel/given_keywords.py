"""What a user's task sees of its own keywords under `jit`, where equal tasks share one compiled program."""

import dataclasses
from typing import TYPE_CHECKING, Any, NoReturn

import jax
import numpy as np

from voxgym.envs.voxel.state import Plan
from voxgym.softbody import Physics

if TYPE_CHECKING:
    from voxgym.envs.voxel.env import VoxelEnv


@dataclasses.dataclass(frozen=True)
class _Compiled:
    """Stands for a keyword that was given, such as `body`. Bodies with one `plan` share their program."""

    name: str
    plan: Plan

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(
            f"self.{self.name} cannot be read under jit, where bodies share a program; read now.scene"
        )

    __array__ = __getitem__ = __iter__ = __len__ = _refuse


def keep_keywords[Task: "VoxelEnv"](env: Task) -> Task:
    """A twin with the given `physics` and `max_steps`, and the same spaces, that can key a program."""
    params = env.default_params
    given: dict[str, Any] = {
        name: _Compiled(name, params.plan) for name in env.compiled_keywords if getattr(env, name) is not None
    }
    numbers = {name: np.asarray(value).tolist() for name, value in vars(env.physics).items()}
    twin = dataclasses.replace(env, physics=Physics(**numbers | {"force": tuple(numbers["force"])}), **given)
    # Shapes alone, since the values could be those of another body that shares the program.
    shapes = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(np.shape(leaf), np.asarray(leaf).dtype), params)
    vars(twin).update(default_params=shapes if given else params, program=twin)
    return twin
