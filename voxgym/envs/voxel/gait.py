"""Gaits that need no sensing: every actuator follows a sine wave."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from numpy.typing import NDArray

from voxgym.core.tracing import pytree
from voxgym.softbody.constants import ACTUATORS, MAX_ACTION, MIN_ACTION
from voxgym.worlds import H_ACT, V_ACT, WorldObject

_PERIOD = 20  # steps
_WAVELENGTH = 8  # voxels
_VERTICAL_LEAD = 0.25  # of a period, so that a foot is down for one half of its swing


@pytree
class Wave:
    """A policy in which each actuator swings over its whole range, at a phase of its own."""

    phases: NDArray[np.float32]  # [actions], in periods
    period: ArrayLike = _PERIOD  # steps

    @classmethod
    def along(cls, robot: WorldObject) -> Wave:
        """Stretches each actuator in turn along the body, which shows how an untrained robot moves."""
        phases = [
            lead - col / _WAVELENGTH
            for (_, col), kind in np.ndenumerate(robot.get_structure())
            if kind in ACTUATORS
            for lead, skipped in ((0, V_ACT), (_VERTICAL_LEAD, H_ACT))
            if kind != skipped
        ]
        return cls(np.array(phases, np.float32))

    def first_memory(self) -> Array:
        """The number of steps played."""
        return jnp.zeros((), jnp.int32)

    def act(self, key: Array, obs: Any, memory: Array) -> tuple[Array, Array]:
        swing = (1 + jnp.sin(2 * np.pi * (memory / self.period + self.phases))) / 2
        return MIN_ACTION + (MAX_ACTION - MIN_ACTION) * swing, memory + 1
