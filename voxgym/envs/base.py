"""The functional contract, with gymnax's signatures. Resetting and stepping are written here, once."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar, Generic, Self, TypeVar, dataclass_transform

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from numpy.typing import NDArray

from voxgym.core.draws import raw, split
from voxgym.core.tracing import Record, pytree, typed_jit
from voxgym.envs.autoreset import restart_where
from voxgym.envs.spaces import Box, Discrete, Space
from voxgym.worlds import fields

MAX_ENVS = 2**24

T = TypeVar("T")
Observation = Any
Info = dict[str, Any]


@pytree
class State(Record):
    """One episode at one moment."""

    step_count: Array  # i32[], steps since the reset


@pytree
class Params(Record):
    """A compiled world. Its arrays are NumPy's, so making one touches no device."""

    max_steps_in_episode: int


def same_shapes(params: T, like: T) -> T:
    """Returns `params`, if it can take the place of `like` in a compiled program."""
    shapes, needed = (
        (jax.tree.structure(tree), list(map(np.shape, jax.tree.leaves(tree)))) for tree in (params, like)
    )
    if shapes != needed:
        raise ValueError("the new params must have the shapes of the old ones")
    return params


StateT = TypeVar("StateT", bound=State)
ParamsT = TypeVar("ParamsT", bound=Params)


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(dataclasses.field,))
class Environment(ABC, Generic[StateT, ParamsT]):
    """Pure functions that play one world. Batch them with `jax.vmap`.

    Every subclass is a frozen dataclass whose fields are its keywords, so equal environments share their
    compiled programs. A family implements the abstract methods, and gains every interface.
    """

    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]

    array_observation_keywords: ClassVar[Mapping[str, Any]] = {}
    """The keywords that make the observation one array, for trainers that accept nothing else."""

    restart_chunk_share: ClassVar[float] = 1 / 64
    """The share of a batch that is restarted at once. Raise it for a task with very short episodes."""

    render_fps: ClassVar[int] = 10

    id = ""
    """The id that `make` was given, if it made this environment."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(frozen=True, kw_only=True)(cls)

    @abstractmethod
    def compile_world(self) -> ParamsT:
        """Checks the keywords and builds the parameters, on the host."""

    @abstractmethod
    def start(self, key: Array, params: ParamsT) -> StateT:
        """Draws the first state of an episode."""

    @abstractmethod
    def advance(
        self, key: Array, state: StateT, action: Array, params: ParamsT
    ) -> tuple[StateT, Array, Array, Info]:
        """Plays one step, and returns `(state, reward, terminated, info)`."""

    @abstractmethod
    def get_obs(self, state: StateT, params: ParamsT | None = None) -> Observation:
        """What the agent sees in `state`."""

    @abstractmethod
    def action_space(self, params: ParamsT | None = None) -> Discrete | Box: ...

    @abstractmethod
    def observation_space(self, params: ParamsT | None = None) -> Space: ...

    @cached_property
    def default_params(self) -> ParamsT:
        return self.compile_world()

    @property
    def name(self) -> str:
        return self.id or type(self).__name__

    @property
    def num_actions(self) -> int:
        """The number of choices, or the length of a continuous action."""
        space = self.action_space()
        return space.n if isinstance(space, Discrete) else space.shape[0]

    def params_or_default(self, params: ParamsT | None) -> ParamsT:
        return self.default_params if params is None else params

    @property
    def fewest_copies_per_core(self) -> int:
        """How many copies make a step long enough to be worth waking another core for."""
        return 32

    @property
    def program(self) -> Self:
        """The twin that keys compiled programs: this environment, less the keywords that only fill params."""
        return self

    def params_of_copy(self, params: ParamsT, index: Array) -> ParamsT:
        """What copy number `index` of a batch plays, where the keywords gave each copy its own world."""
        return params

    def check_num_envs(self, num_envs: int) -> None:
        """Raises `ValueError` if the keywords do not suit a batch of this size."""
        fields.integer(num_envs, "num_envs", 1, MAX_ENVS)

    def render_frame(self, state: StateT, params: ParamsT | None = None) -> NDArray[np.uint8]:
        """A picture of one world, `[height, width, 3]`, made on the host."""
        raise NotImplementedError(f"{self.name} draws no pictures")

    def render_text(self, state: StateT, params: ParamsT | None = None) -> str:
        """One world as text."""
        raise NotImplementedError(f"{self.name} has no text view")

    def caption(self, state: StateT) -> str:
        """A line to show with a frame."""
        return ""

    @property
    def render_modes(self) -> list[str]:
        has_text = type(self).render_text is not Environment.render_text
        return ["human", "rgb_array", *["ansi"] * has_text]

    def is_truncated(self, state: StateT, params: ParamsT) -> Array:
        return state.step_count >= params.max_steps_in_episode

    def reset(self, key: Array, params: ParamsT | None = None) -> tuple[Observation, StateT]:
        """Starts an episode, and returns `(obs, state)`."""
        return _reset(self.program, key, self.params_or_default(params))

    reset_env = reset

    def step(
        self, key: Array, state: StateT, action: ArrayLike, params: ParamsT | None = None
    ) -> tuple[Observation, StateT, Array, Array, Array, Info]:
        """Plays one step, and returns `(obs, state, reward, terminated, truncated, info)`.

        When the step ends the episode, `obs` and `state` start the next one. `info["final_observation"]`
        is always the observation before any such reset, and costs nothing under `jit` if it goes unused.
        """
        return _step(self.program, key, state, action, self.params_or_default(params))

    def step_env(
        self, key: Array, state: StateT, action: ArrayLike, params: ParamsT | None = None
    ) -> tuple[Observation, StateT, Array, Array, Info]:
        """Plays one step with no reset, and returns `(obs, state, reward, terminated, info)`."""
        return _step_env(self.program, key, state, action, self.params_or_default(params))

    def restart_where(self, finished: Array, key: Array, state: StateT, params: ParamsT) -> StateT:
        """The state of `reset(key)` if `finished`, else `state`. Under `vmap`, only resets cost time."""
        start, key = partial(_start, self.program), raw(key)
        return restart_where(finished, state, start, key, params, chunk_share=self.restart_chunk_share)


AnyEnvironment = Environment[Any, Any]


@typed_jit(static_argnums=0)
def _start(env: Environment[StateT, ParamsT], key: Array, params: ParamsT) -> StateT:
    return env.start(split(key)[0], params)


@typed_jit(static_argnums=0)
def _reset(env: Environment[StateT, ParamsT], key: Array, params: ParamsT) -> tuple[Observation, StateT]:
    state = _start(env, raw(key), params)
    return env.get_obs(state, params), state


@typed_jit(static_argnums=0)
def _step_env(
    env: Environment[StateT, ParamsT], key: Array, state: StateT, action: ArrayLike, params: ParamsT
) -> tuple[Observation, StateT, Array, Array, Info]:
    state, reward, terminated, info = env.advance(split(key)[1], state, jnp.asarray(action), params)
    return env.get_obs(state, params), state, reward, terminated, info


@typed_jit(static_argnums=0)
def _step(
    env: Environment[StateT, ParamsT], key: Array, state: StateT, action: ArrayLike, params: ParamsT
) -> tuple[Observation, StateT, Array, Array, Array, Info]:
    # One key serves both, since `_start` and `_step_env` each use their own half of it.
    final_observation, state, reward, terminated, info = _step_env(env, key, state, action, params)
    truncated = env.is_truncated(state, params)
    state = env.restart_where(terminated | truncated, key, state, params)
    info |= {"final_observation": final_observation, "terminated": terminated, "truncated": truncated}
    return env.get_obs(state, params), state, reward, terminated, truncated, info
