"""The list of neighbours, which a tile shares and keeps for several substeps, never hides a contact."""

import jax
import numpy as np

from voxgym import SOFT, sample_robot
from voxgym.softbody import Physics, advance, at_rest, compile_scene, contacts, neighbours
from voxgym.softbody.all_pairs import AllPairs
from voxgym.softbody.bodies import checked_robot
from voxgym.softbody.boxes import voxel_boxes
from voxgym.softbody.contact_search import Whereabouts
from voxgym.softbody.near_pairs import NearPairs, shared_corners
from voxgym.softbody.self_collision import self_collides


def crate(rows, cols, x, y):
    robot = checked_robot(np.full((rows, cols), 3), None, x, y)
    return robot._replace(name=f"crate at {x}", types=np.full((rows, cols), SOFT))


def test_a_list_that_is_nearly_outdated_and_fills_several_pages_finds_what_trying_every_pair_does():
    rng, worlds = np.random.default_rng(0), 11
    robots = [checked_robot(*sample_robot((5, 5), [0.5, 1, 1, 1, 1], rng=rng), 0, 0) for _ in range(worlds)]
    scene = compile_scene(robots, [[crate(1, 2, 6 + 3 * number, 0) for number in range(11)]])
    layout, body = scene.layout, jax.tree.map(lambda leaf: np.moveaxis(leaf, 0, -1), scene.body)
    # The robots are crushed to different sizes, and the crates are strewn over them.
    robot = body.positions * np.linspace(0.1, 0.6, worlds)
    crates = np.split(scene.scenery[0], 11, axis=1)
    strewn = [(own - own[:, :1])[..., None] + rng.uniform(-0.2, 0.2, (2, 1, worlds)) for own in crates]
    points = np.concatenate([robot, *strewn], axis=1)
    points += rng.uniform(-0.02, 0.02, points.shape)
    before = points + 0.999 * neighbours.LEEWAY * rng.choice([-1, 1], points.shape)
    before, x = (
        tuple(np.take_along_axis(own, body.point_of_slot[None], axis=1).astype(np.float32))
        for own in (before, points)
    )
    matter, nobody = body.matter, np.zeros(worlds, bool)
    whereabouts = Whereabouts(np.zeros((2, worlds), np.int32), np.zeros(worlds, np.int32))

    @jax.jit
    def both_ways(before, x):
        listed, boxes = neighbours.Neighbours.of(layout, matter.surface, before), voxel_boxes(layout, x)
        near = NearPairs(shared_corners(layout, body.point_of_slot), listed)
        moving = contacts.Moving(x, x, np.ones(worlds, np.float32))
        forces = [
            contacts.contacts(layout, matter, scene.terrain, whereabouts, own, boxes, moving, nobody)
            for own in (near, AllPairs(matter.may_touch))
        ]
        folded = [
            self_collides(layout, matter.surface, boxes, own)
            for own in (listed, neighbours.Neighbours.all_distant(layout))
        ]
        return near.num_pages, neighbours.outdated(before, x), forces, folded

    pages, outdated, forces, folded = jax.device_get(both_ways(before, x))
    assert pages > 1
    assert not outdated
    assert np.count_nonzero(forces[1]) > 1000
    np.testing.assert_allclose(*forces, rtol=1e-5, atol=1)
    assert 0 < folded[1].sum() < worlds
    assert np.array_equal(*folded)


def test_a_crate_that_is_far_at_the_start_of_a_step_hits_the_robot_within_it():
    scene = compile_scene([checked_robot(np.full((7, 7), 3), None, 0, 9)], [[crate(2, 1, 8, 11)]])
    scene = scene._replace(body=jax.tree.map(lambda leaf: leaf[0], scene.body))
    motion, robot = at_rest(scene), len(scene.layout.spans[0].points)
    thrown = motion._replace(velocities=motion.velocities.at[0, robot:].set(-50))
    after = advance(scene, Physics(), thrown, np.ones(49)).motion
    assert after.velocities[0, : scene.body.num_points].mean() < -0.5
