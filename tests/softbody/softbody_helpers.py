import jax
import numpy as np

from voxgym import SOFT
from voxgym.softbody.bodies import checked_robot
from voxgym.softbody.scene import Tile


def crate(rows, cols, x, y, kind=SOFT):
    robot = checked_robot(np.full((rows, cols), 3), None, x, y)
    return robot._replace(name=f"crate at {x}", types=np.full((rows, cols), kind))


def tile_of(scene):
    """The bodies of a scene side by side, in its first arrangement, and no longer at rest."""
    body = jax.tree.map(lambda leaf: np.moveaxis(leaf, 0, -1), scene.body)
    zeros = np.zeros(len(body.num_points), np.int32)
    region = scene.terrain.region(zeros)
    return Tile(
        scene.layout, scene.terrain, body.structure, body.origin, region, zeros != 0, body.first_contacts[0]
    )
