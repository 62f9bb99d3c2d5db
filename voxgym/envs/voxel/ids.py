"""The voxel family's ids."""

from voxgym.envs.entry import Entry, entry
from voxgym.envs.voxel.tasks import bidirectional, manipulation, movement, shape_change, traversal
from voxgym.envs.voxel.tasks.steps_and_gaps import StepsAndGaps
from voxgym.envs.voxel.user_world import VoxelWorld

EVOGYM_IDS: dict[str, Entry] = {
    "Walker-v0": entry(traversal.Walker),
    "BridgeWalker-v0": entry(traversal.BridgeWalker),
    "BidirectionalWalker-v0": entry(bidirectional.BidirectionalWalker),
    "Carrier-v0": entry(manipulation.Carrier),
    "Carrier-v1": entry(manipulation.TableCarrier),
    "Pusher-v0": entry(manipulation.Pusher),
    "Pusher-v1": entry(manipulation.Puller),
    "Thrower-v0": entry(manipulation.Thrower),
    "Catcher-v0": entry(manipulation.Catcher),
    "BeamToppler-v0": entry(manipulation.BeamToppler),
    "BeamSlider-v0": entry(manipulation.BeamSlider),
    "Lifter-v0": entry(manipulation.Lifter),
    "Climber-v0": entry(movement.Climber),
    "Climber-v1": entry(movement.SoftPipeClimber),
    "Climber-v2": entry(movement.BentPipeClimber),
    "UpStepper-v0": entry(traversal.UpStepper),
    "DownStepper-v0": entry(traversal.DownStepper),
    "ObstacleTraverser-v0": entry(traversal.ObstacleTraverser),
    "ObstacleTraverser-v1": entry(traversal.RubbleTraverser),
    "Hurdler-v0": entry(traversal.Hurdler),
    "PlatformJumper-v0": entry(traversal.PlatformJumper),
    "GapJumper-v0": entry(traversal.GapJumper),
    "Traverser-v0": entry(traversal.Traverser),
    "CaveCrawler-v0": entry(traversal.CaveCrawler),
    "AreaMaximizer-v0": entry(shape_change.AreaMaximizer),
    "AreaMinimizer-v0": entry(shape_change.AreaMinimizer),
    "WingspanMazimizer-v0": entry(shape_change.WingspanMaximizer),  # the original's spelling
    "HeightMaximizer-v0": entry(shape_change.HeightMaximizer),
    "Flipper-v0": entry(movement.Flipper),
    "Jumper-v0": entry(movement.Jumper),
    "Balancer-v0": entry(movement.Balancer),
    "Balancer-v1": entry(movement.JumpingBalancer),
}

VOXEL_IDS: dict[str, Entry] = {
    **EVOGYM_IDS,
    "WingspanMaximizer-v0": EVOGYM_IDS["WingspanMazimizer-v0"],
    "StepsAndGaps-v0": entry(StepsAndGaps),
    "VoxelWorld-v0": entry(VoxelWorld),
}
