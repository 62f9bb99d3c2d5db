"""Shows each copy of a batch as a single env, for `get_attr`, `set_attr` and `call`."""

from collections.abc import Mapping
from functools import cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import gymnasium
import jax
import numpy as np
from gymnasium.envs.registration import load_env_creator
from gymnasium.utils.seeding import np_random
from numpy.typing import NDArray

from voxgym.adapters import forks
from voxgym.adapters.copies import Copy, Progress, Request, Results
from voxgym.adapters.gymnasium_env import SingleEnv
from voxgym.adapters.runner import Setup, start_runner
from voxgym.adapters.seeding import first_key
from voxgym.envs.base import AnyEnvironment, Observation
from voxgym.envs.spaces import Space
from voxgym.registry import NAMESPACE

if TYPE_CHECKING:
    from voxgym.adapters.gymnasium_vector import BatchedEnv


class Members:
    """The single envs of a batch, each made when it is first asked for.

    They read and change a copy of the batch's episodes on the host, which the batch takes back before it
    next plays. So a batch whose members are left alone pays nothing for them.
    """

    def __init__(self, batch: BatchedEnv) -> None:
        self.batch = batch
        self._envs: dict[int, _Member] = {}
        self._lent: Progress | None = None
        self._active: dict[int, Progress | None] = {}  # those with a mirror, or with views of what is lent

    def __getitem__(self, index: int) -> SingleEnv:
        if index not in self._envs:
            entry_point = gymnasium.registry[f"{NAMESPACE}/{self.batch.functional.id}"].entry_point
            single: Any = load_env_creator(str(entry_point))
            self._envs[index] = _member_class(single)(self, index)
        return self._envs[index]

    def borrow(self, index: int) -> Progress:
        """Views of one copy's episode."""
        if (views := self._active.get(index)) is None:
            if self._lent is None:
                self._lent = jax.tree.map(np.array, self.batch._started.episodes)
            views = self._active[index] = jax.tree.map(itemgetter((index, ...)), self._lent)
        return views

    def give_back(self, *, before_step: bool = False) -> None:
        """Gives the batch what its members have changed."""
        for _, env in self._mirrored():
            env._take_edits(before_step=before_step)
        if self._lent is not None:
            self.batch._take_episodes(self._lent)
            self._lent, self._active = None, dict.fromkeys(index for index, _ in self._mirrored())

    def follow(self, restarted: NDArray[np.bool_], *, stepped: bool = False) -> None:
        """Tells the members' mirrors what the batch has played since `give_back`."""
        for index, env in self._mirrored():
            if restarted[index]:
                env._mirror = None
            elif stepped and env._mirror:
                env._mirror.follow(self.borrow(index).state)

    def seed(self, seeds: Mapping[int, int]) -> None:
        """Seeds `np_random` in the members that have been made, by index."""
        for index in self._envs.keys() & seeds.keys():
            self._envs[index].take_seed(seeds[index])

    def forget(self) -> None:
        """Drops what is lent, and every mirror, since the batch has other episodes."""
        self.follow(np.ones(self.batch.num_envs, bool))
        self._lent, self._active = None, {}

    def __getstate__(self) -> dict[str, Any]:
        """Views would come back as copies."""
        return vars(self) | {"_active": dict.fromkeys(self._active)}

    def _mirrored(self) -> list[tuple[int, _Member]]:
        return [(index, env) for index in self._active if (env := self._envs[index])._mirror is not None]


class _Seat:
    """The runner of one copy of a batch."""

    def __init__(self, members: Members, index: int) -> None:
        self._members, self._batch, self._index = members, members.batch, index
        actions = self._batch._actions
        self.request = Request(np.zeros(actions.shape, actions.dtype), np.zeros((), bool))

    @property
    def generation(self) -> int:
        return forks.generation

    @property
    def is_lost(self) -> bool:
        return not self._batch._has_episodes()

    @property
    def episodes(self) -> Progress:
        return self._members.borrow(self._index)

    @episodes.setter
    def episodes(self, episodes: Progress) -> None:
        structure: Any = jax.tree.structure(self.episodes)
        views, leaves = map(structure.flatten_up_to, (self.episodes, episodes))
        if list(map(np.shape, leaves)) != list(map(np.shape, views)):
            raise ValueError("the state must have the shapes of one copy's")
        for view, leaf in zip(views, leaves, strict=True):
            view[...] = leaf

    def reset(self) -> Observation:
        obs = self._batch._restart(np.arange(self._batch.num_envs) == self._index)
        return jax.tree.map(itemgetter((self._index, ...)), obs)

    def step(self) -> Results:
        """The batch's program would step every copy."""
        copy = Copy(self._batch.functional.program, time_limit=self._batch._copy.time_limit)
        alone = start_runner(Setup(copy, self._members[self._index].params, None))
        alone.episodes, alone.request.action[...] = self.episodes, self.request.action
        results = alone.step()
        self.episodes = alone.episodes
        return results


class _Member(SingleEnv):
    """Put before the class of a single env, it makes that env one copy of a batch."""

    def __init__(self, members: Members, index: int) -> None:
        self._batch, self._index = members.batch, index
        self._own_params: tuple[Any, Any] = None, None  # the batch's, and this copy's part of them
        super().__init__(self._batch.functional.id)
        self._runner, self._renderer = _Seat(members, index), self._batch._renderer
        self._copy, self._spec = self._batch._copy, self._batch._spec
        if (seed := self._batch._last_seeds.get(index)) is not None:
            self.take_seed(seed)

    def __setattr__(self, name: str, value: Any) -> None:
        if "_batch" in vars(self) and name in self._batch.shared_attributes:
            raise ValueError(f"all copies of a batch share {name}; set it on all of them")
        super().__setattr__(name, value)

    @property
    def _params(self) -> Any:
        if self._own_params[0] is not (params := self._batch.params):
            self._own_params = (
                params,
                forks.on_host(self._batch.functional.params_of_copy, params, np.int32(self._index)),
            )
        return self._own_params[1]

    @_params.setter
    def _params(self, params: Any) -> None:
        """They are always read from the batch."""

    def take_seed(self, seed: int) -> None:
        """Leaves `np_random` as `reset(seed=seed)` leaves a single env's."""
        self._np_random, self._np_random_seed = np_random(seed)
        self._lent_generator = None
        first_key(self._np_random)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if not self._batch._has_episodes():
            self._batch.reset()
        return super().reset(seed=seed, options=options)

    def close(self) -> None:
        """The batch holds the window and the programs."""

    def __reduce__(self) -> Any:
        state = {name: value for name, value in vars(self).items() if name != "_convert"}
        return _blank_member, (type(self).__bases__[-1],), state

    def _make_task(self, env_id: str, keywords: dict[str, Any]) -> tuple[AnyEnvironment, Any]:
        return self._batch.functional, self._params

    def _observation_space(self) -> Space:
        return self._batch._observations


@cache
def _member_class(single: Any) -> type[_Member]:
    return type(single.__name__, (_Member, single), {})


def _blank_member(single: Any) -> _Member:
    return object.__new__(_member_class(single))
