"""Evolution Gym's constants, in simulator units. Every point has mass 1."""

import math

from voxgym.worlds import CONTRACTILE, FIXED, H_ACT, RIGID, SOFT, V_ACT

VOXEL = 0.1
DIAGONAL = math.sqrt(VOXEL * VOXEL + VOXEL * VOXEL)

SUBSTEP = 1e-4
SUBSTEPS = 30
GRAVITY = 110.0
DRAG = 0.1

MIN_ACTION, MAX_ACTION = 0.6, 1.6
ACTUATORS = (H_ACT, V_ACT, CONTRACTILE)
REST_LENGTH_PULL = 0.006

SIDE_STIFFNESS = {RIGID: 3e8 / 3.5, FIXED: 3e8 / 3.5, SOFT: 3e8 / 6} | dict.fromkeys(ACTUATORS, 3e8 / 5)
DIAGONAL_STIFFNESS = {kind: side / (4 if kind == SOFT else 2) for kind, side in SIDE_STIFFNESS.items()}

# A limit moves each end of a spring by its gain times the length outside its band.
STRAIN_BAND, STRAIN_GAIN = 0.25, 0.4
RIGID_BAND, RIGID_GAIN = 0.03, 0.25

CONTACT_STIFFNESS = 2.1e6
CONTACT_DEPTH_OFFSET = 0.005
CONTACT_DAMPING = 140.0
CONTACT_FRICTION = 240.0
PLANE_STIFFNESS = 1.4e7
PLANE_FRICTION = 2.0
SLIP = 0.2
MIN_CROSSING = 1e-4

ORIGIN_STEP = 5
"""In float32 the origin moves by multiples of five voxels, 0.5, which binary numbers hold exactly."""

# Corners run clockwise from the top left, and side k leads from corner k to the next.
TOP, RIGHT, BOTTOM, LEFT = range(4)
