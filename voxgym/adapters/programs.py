"""Compiles the functions of one copy into programs for many, in the form that suits their number."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, NamedSharding

from voxgym import parallel
from voxgym.adapters.copies import Copy, Episode, Request
from voxgym.adapters.host import as_one_kernel, fits_one_kernel, host_devices, options_for_a_batched_kernel
from voxgym.adapters.packing import Packing, Shapes, joined
from voxgym.envs.base import AnyEnvironment

_MOST_PACKED_BYTES = 2**15
_MOST_COPIES_IN_TURN = 64
"""Up to here, playing the copies in turn beats `vmap`."""

_MOST_COPIES_IN_A_KERNEL = 2048
"""Past here, XLA's threads gain more than it costs to wake them."""


class Layout(NamedTuple):
    """What every call reads. Its row holds the three packings, in this order."""

    params: Packing
    request: Packing
    episodes: Packing
    shared: NamedSharding
    split: NamedSharding

    @property
    def inputs(self) -> tuple[Packing, Packing, Packing]:
        return self.params, self.request, self.episodes


class Program(NamedTuple):
    """Returns a row with the episodes and then the output.

    Unless it `takes_row_alone`, it also takes each packing's leaves apart, and returns those of the episodes
    and of the output. It overwrites the episodes' in place.
    """

    call: Callable[..., Any]
    output: Packing
    takes_row_alone: bool


@lru_cache(maxsize=256)
def programs(
    copy: Copy, action: jax.ShapeDtypeStruct, params: Shapes, count: int | None, mesh: Mesh
) -> tuple[Layout, Program, Program]:
    """The layout, and the programs that reset and step. With no `count`, arrays have no batch axis."""
    env = copy.env
    index, chain, flag = (jax.ShapeDtypeStruct(*like) for like in (((), "i4"), ((2,), "u4"), ((), "?")))
    state = jax.eval_shape(
        lambda index, key, params: env.reset(key, env.params_of_copy(params, index))[1],
        index,
        chain,
        params.tree,
    )
    request, episode = Request(action, flag), Episode(chain, state, flag)
    most_bytes = _MOST_PACKED_BYTES if mesh.size == 1 else -1  # A row cannot be split by copy.

    def packing(one: Any) -> Packing:
        return Packing.of(Shapes.of(one).batched(count), most_bytes)

    shardings = (
        NamedSharding(mesh, spec)
        for spec in (parallel.SHARED, parallel.SPLIT if mesh.size > 1 else parallel.SHARED)
    )
    layout = Layout(Packing.of(params, most_bytes), packing(request), packing(episode), *shardings)

    def program(method: Callable[..., Any]) -> Program:
        @jax.jit
        def play(index: Array, episode: Episode, request: Request, params: Any) -> Any:
            return method(episode, request, env.params_of_copy(params, index))

        traced = play.trace(index, episode, request, params.tree)
        jaxpr, output = traced.lojax.jaxpr.jaxpr, packing(traced.out_info[1])
        is_inline = mesh.size == 1 and mesh.devices[0].platform == "cpu" and fits_one_kernel(jaxpr)
        is_whole = not any(part.apart for part in (*layout.inputs, output))
        if is_inline and is_whole and (count or 1) <= _MOST_COPIES_IN_TURN:
            in_turn = partial(_call_packed, _in_turn(play, count), layout, output)
            kernel = as_one_kernel(lambda row: in_turn(row, (), (), ())[0])
            return Program(jax.jit(kernel, in_shardings=layout.shared), output, True)
        together: Callable[..., Any] = partial(_call_packed, _together(play, count, mesh), layout, output)
        # A program may leave params and requests unread, but never its episodes.
        is_inline &= (count or 1) <= _MOST_COPIES_IN_A_KERNEL and not (
            layout.params.apart or layout.request.apart
        )
        options = options_for_a_batched_kernel(jaxpr) if is_inline else None
        call = jax.jit(
            as_one_kernel(together) if options else together,
            in_shardings=(layout.shared, layout.shared, layout.split, layout.split),
            out_shardings=(layout.shared, layout.split, layout.split),
            donate_argnums=3,
            compiler_options=options,
        )
        return Program(call, output, False)

    return layout, program(copy.reset), program(copy.step)


def mesh_for(env: AnyEnvironment, count: int) -> Mesh:
    """JAX's accelerator, if it has one and the batch is not small. Otherwise, the cores worth waking."""
    if count > _MOST_COPIES_IN_TURN and jax.default_backend() != "cpu":
        return parallel.mesh_dividing(count, list(jnp.zeros(()).devices()))
    return parallel.mesh_dividing(count, host_devices()[: max(1, count // env.fewest_copies_per_core)])


def _in_turn(play: Callable[..., Any], count: int | None) -> Callable[..., Any]:
    if count is None:
        return partial(play, np.int32(0))
    indices = np.arange(count, dtype=np.int32)
    return lambda episodes, requests, params: lax.map(
        lambda one: play(*one, params), (indices, episodes, requests)
    )


def _together(play: Callable[..., Any], count: int | None, mesh: Mesh) -> Callable[..., Any]:
    if count is None:
        return _in_turn(play, count)
    each = jax.vmap(play, (0, 0, 0, None))
    if mesh.size > 1:
        each = parallel.on_mesh(each, mesh, (*[parallel.SPLIT] * 3, parallel.SHARED), parallel.SPLIT)
    return lambda *arguments: each(jnp.arange(count, dtype=jnp.int32), *arguments)


def _call_packed(
    play: Callable[..., Any], layout: Layout, output: Packing, row: Array, *apart: Any
) -> tuple[Array, list[Array], list[Array]]:
    trees = []
    for packing, leaves in zip(layout.inputs, apart, strict=True):
        trees.append(packing.unpack(row, leaves))
        row = row[packing.size :]
    params, request, episodes = trees
    episodes, results = play(episodes, request, params)
    (kept, kept_apart), (shown, shown_apart) = layout.episodes.pack(episodes), output.pack(results)
    return joined(kept + shown), kept_apart, shown_apart
