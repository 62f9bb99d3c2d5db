"""Properties of the engine's parts, on random input. Most run on the host."""

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage, spatial
from softbody_helpers import tile_of

from voxgym import get_full_connectivity, has_actuator, is_connected, sample_robot
from voxgym.softbody import Shape, at_rest, compile_scene, with_one_body
from voxgym.softbody.bodies import checked_robot
from voxgym.softbody.build import rigid
from voxgym.softbody.build.mesh import Mesh
from voxgym.softbody.contacts.forces import contact_forces_on_host
from voxgym.softbody.contacts.resolve import Candidates, resolve
from voxgym.softbody.sensors import Reading

SEEDS = st.integers(0, 2**32 - 1)
GRIDS = arrays(np.int64, st.tuples(st.integers(1, 6), st.integers(1, 6)), elements=st.integers(0, 4))


def shape_of(name, types, x, y):
    return Shape.of(name, np.array(types), get_full_connectivity(types), x, y)


@given(GRIDS)
def test_connectivity(grid):
    filled = grid != 0
    assert is_connected(grid) == (ndimage.label(filled)[1] == 1)
    links = get_full_connectivity(grid)
    assert links.shape == (2, (filled[1:] & filled[:-1]).sum() + (filled[:, 1:] & filled[:, :-1]).sum())
    assert (abs(np.diff(np.unravel_index(links, grid.shape), axis=1)).sum(axis=0) == 1).all()


@settings(max_examples=30)
@given(SEEDS, st.integers(1, 6), st.integers(1, 6))
def test_sampled_robots_are_valid_and_have_two_points_at_each_pinch(seed, rows, cols):
    body, links = sample_robot((rows, cols), rng=seed)
    assert np.array_equal(body, sample_robot((rows, cols), rng=seed)[0])
    assert has_actuator(body)
    blocks = np.lib.stride_tricks.sliding_window_view(np.pad(body != 0, 1), (2, 2)).reshape(-1, 2, 2)
    assert len(Mesh(checked_robot(body, links, 0, 0)).fixed) == sum(
        ndimage.label(block)[1] for block in blocks
    )


def test_the_sampler_soon_gives_up_on_a_large_body_and_its_advice_works():
    rng, after_many = np.random.default_rng(0), np.random.default_rng(0).random((200, 400))
    with pytest.raises(ValueError, match=r"20 x 20 .*pd=\(1, 2, 2, 2, 2\)"):
        sample_robot((20, 20), rng=rng)
    assert rng.random() in after_many, "it took 200 draws or more"
    assert is_connected(sample_robot((20, 20), (1, 2, 2, 2, 2), rng=0)[0])


def test_the_sampler_follows_its_odds_and_refuses_hopeless_ones():
    assert set(sample_robot((6, 6), [0, 1, 0, 0, 1], rng=0)[0].ravel()) == {1, 4}
    for odds in ([1, 1, 1, 0, 0], [1, 1, 1, 1], [1, -1, 1, 1, 1]):
        with pytest.raises(ValueError, match="pd"):
            sample_robot((2, 2), odds)


@given(st.lists(st.lists(st.integers(0, 30), min_size=4, max_size=4), max_size=30))
def test_the_rigid_schedule_keeps_the_order_of_jobs_that_share_a_slot(slots):
    jobs = [rigid.Job(own, number) for number, own in enumerate(slots)]
    turn = {job.sides: turn for turn, own in enumerate(rigid.fewest_rounds(jobs)) for job in own}
    assert len(turn) == len(jobs)
    for later in jobs:
        for earlier in jobs[: later.sides]:
            assert turn[earlier.sides] < turn[later.sides] or not set(earlier.slots) & set(later.slots)


@settings(max_examples=20)
@given(SEEDS, st.booleans())
def test_every_body_of_a_size_fits_the_same_rounds_in_an_order_that_commutes(seed, cut):
    rng = np.random.default_rng(seed)
    body, links = sample_robot((4, 5), [0.3, 6, 0, 1, 0], rng=rng)
    kept = links[:, rng.random(links.shape[1]) > 0.15 * cut]
    robot = checked_robot(body, kept if is_connected(body, kept) else links, 0, 0)
    structure = compile_scene([robot], [[]]).body.structure
    assert structure.rigid_in_rounds.sides.shape == (1, 11 * (4 if robot.has_cut_link else 1), 3)

    def history(jobs):
        """For each slot, the jobs that move it, in order."""
        moves = {}
        for slots, sides in zip(jobs.slots[0], jobs.sides[0], strict=True):
            busy = [tuple(own) for own in slots.T[sides != 0].tolist()]
            assert sum(len(set(own)) for own in busy) == len(set().union(*busy))
            for own in busy:
                for slot in set(own):
                    moves.setdefault(slot, []).append(own)
        return moves

    assert history(structure.rigid_in_rounds) == history(structure.rigid_in_turn)


@settings(max_examples=25)
@given(SEEDS)
def test_the_search_misses_no_contact_that_trying_every_pair_finds(seed):
    rng = np.random.default_rng(seed)
    rock = rng.random((5, 6)) < 0.5
    rock[2:] = True
    others = [shape_of("rock", 5 * rock, 0, 0), shape_of("crate", np.full((3, 5), 2), 0, 12)]
    with jax.enable_x64():
        scene = compile_scene([checked_robot(*sample_robot((5, 5), rng=rng), 0, 6)], [others], dtype=float)
    layout, body = scene.layout, jax.tree.map(lambda leaf: np.moveaxis(leaf, 0, -1), scene.body)
    # Both objects are turned, shaken, and thrown into the rock and each other.
    parts = []
    for points in (body.positions[..., 0], scene.scenery[0]):
        turned = (points - points.mean(axis=1, keepdims=True)).T @ [1, 1j] * np.exp(1j * rng.uniform(0, 7))
        parts.append(np.array([turned.real, turned.imag]) + rng.uniform(0.2, 0.5, (2, 1)))
    points = np.hstack(parts)
    x = (points + rng.uniform(-0.015, 0.015, points.shape))[:, body.point_of_slot]

    voxels, point = layout.num_voxels, body.point_of_slot[layout.corners, 0]
    on_surface = np.flatnonzero(body.structure.surface)
    cells = [(col, row) for col in range(6) for row in range(5)]
    pairs = [
        (k, a, b, 0, 0)
        for a in on_surface
        for b in on_surface
        for k in range(4)
        if point[k, a] not in point[:, b]
    ]
    pairs += [
        (k, *both, *cell)
        for a in on_surface
        for both in ((a, voxels), (voxels, a))
        for k in range(4)
        for cell in cells
    ]
    corner, voxel, other, *cell = np.array(pairs).T
    real = (others[0].surface[::-1][cell[1], cell[0]] != 0) | (np.maximum(voxel, other) < voxels)
    every, tile = Candidates(0 * corner, corner, voxel, other, np.array(cell), real), tile_of(scene)
    with np.errstate(all="ignore"):
        forces, places = (array.ravel() for array in resolve(tile, every, tuple(x), tuple(0 * x), np.ones(1)))
    assert forces.any()
    searched = contact_forces_on_host(tile, x)
    np.testing.assert_allclose(searched.ravel(), np.bincount(places, forces, x.size + 1)[:-1], atol=1e-6)


def test_hull_area():
    scene = with_one_body(compile_scene([checked_robot(np.full((4, 4), 3), None, 0, 0)], [[]]))
    area = jax.jit(
        lambda positions: Reading.of_robot(scene, at_rest(scene)._replace(positions=positions)).area
    )
    for seed in range(50):
        # On a coarse lattice, many points coincide or line up.
        points = np.random.default_rng(seed).integers(0, 3 + seed, (2, 34)) / np.float32(50)
        assert area(points) == pytest.approx(spatial.ConvexHull(points[:, :25].T).volume, abs=1e-5)
