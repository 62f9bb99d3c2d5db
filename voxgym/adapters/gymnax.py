"""voxgym's tasks with gymnax's own spaces and registry. It needs the `gymnax` extra."""

from collections.abc import Callable
from functools import partial
from typing import Any

from jax import Array
from jax.typing import ArrayLike

from voxgym import registry
from voxgym.envs import spaces
from voxgym.envs.base import AnyEnvironment, Info, Observation
from voxgym.extras import needs_extra

with needs_extra("gymnax"):
    import gymnax
    from gymnax.environments import spaces as gymnax_spaces

# gymnax cannot replace an id, so its factories look here.
_registered: dict[str, Callable[..., tuple[GymnaxEnv, Any]]] = {}


class GymnaxEnv:
    """A functional env whose spaces are gymnax's. `step` returns gymnax 1.1's six values."""

    def __init__(self, env: AnyEnvironment) -> None:
        self.functional = env

    def __getattr__(self, name: str) -> Any:
        # `copy` and `pickle` probe an instance before it has attributes.
        if name == "functional" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.functional, name)

    def action_space(self, params: Any = None) -> Any:
        return _to_gymnax(self.functional.action_space(params))

    def observation_space(self, params: Any = None) -> Any:
        return _to_gymnax(self.functional.observation_space(params))


class FiveValueEnv(GymnaxEnv):
    """For trainers written before gymnax 1.1, such as rejax and PureJaxRL."""

    def step(
        self, key: Array, state: Any, action: ArrayLike, params: Any = None
    ) -> tuple[Observation, Any, Array, Array, Info]:
        """Returns `(obs, state, reward, done, info)`. `info` tells the two kinds of ending apart."""
        obs, state, reward, terminated, truncated, info = self.functional.step(key, state, action, params)
        return obs, state, reward, terminated | truncated, info


def make(env_id: str, *, five_values: bool = False, **keywords: Any) -> tuple[GymnaxEnv, Any]:
    """Returns `(env, params)`. Unless the keywords say otherwise, the observation is one array."""
    defaults = registry.lookup(env_id).task.array_observation_keywords
    env, params = registry.make(env_id, **{**defaults, **keywords})
    return (FiveValueEnv if five_values else GymnaxEnv)(env), params


def register(*, five_values: bool = False, prefix: str = "") -> None:
    """Lets `gymnax.make(prefix + id)` make every task. Use a prefix to register both forms.

    Calling it again adds the ids that are new, and replaces the form of those with this prefix.
    """
    for env_id in registry.ids():
        if (name := prefix + env_id) not in _registered:
            gymnax.register(name, partial(_make_env, name))
        _registered[name] = partial(make, env_id, five_values=five_values)


def _make_env(name: str, /, **keywords: Any) -> GymnaxEnv:
    return _registered[name](**keywords)[0]


def _to_gymnax(space: spaces.Space) -> Any:
    match space:
        case spaces.Discrete():
            return gymnax_spaces.Discrete(space.n)
        case spaces.Box():
            return gymnax_spaces.Box(space.low, space.high, space.shape, space.dtype)
        case spaces.Dict():
            return gymnax_spaces.Dict({name: _to_gymnax(part) for name, part in space.spaces.items()})
