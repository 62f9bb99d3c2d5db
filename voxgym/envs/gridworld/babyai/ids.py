"""MiniGrid 3.4.0's BabyAI ids."""

from voxgym.envs.entry import Entry, entry
from voxgym.envs.gridworld.babyai.tasks import goto, open, other, pickup, putnext, unlock
from voxgym.envs.gridworld.babyai.tasks.synth import Synth

_LOCAL_SIZES = ((5, 2), (6, 2), (6, 3), (6, 4), (7, 4), (7, 5), *((8, count) for count in range(2, 8)))
_PUT_SIZES = ((5, 2), (6, 3), (7, 4))
_FOUR_ROOMS = {"num_rows": 2, "num_cols": 2}
_RED_THEN_BLUE = {"first_color": "red", "second_color": "blue"}
_NO_OBSTACLES = {"locked_room_prob": 0, "unblocking": False}
_GO_TO_SEQ = {**_NO_OBSTACLES, "action_kinds": ("goto",), "locations": False}
_ONE_CLAUSE = {"instr_kinds": ("action",), "implicit_unlock": False}
_SYNTH = {**_ONE_CLAUSE, "locations": False}
_PICKUP_LOC = {**_NO_OBSTACLES, "action_kinds": ("pickup",), "instr_kinds": ("action",)}

_BABYAI: dict[str, Entry] = {
    "GoToRedBallGrey-v0": entry(goto.GoToRedBallGrey),
    "GoToRedBallNoDists-v0": entry(goto.GoToRedBall, num_dists=0),
    "GoToRedBall-v0": entry(goto.GoToRedBall),
    "GoToRedBlueBall-v0": entry(goto.GoToRedBlueBall),
    "GoToObjS4-v0": entry(goto.GoToObj, room_size=4),
    "GoToObjS6-v1": entry(goto.GoToObj, room_size=6),
    "GoToObj-v0": entry(goto.GoToObj),
    **{f"GoToLocalS{s}N{n}-v0": entry(goto.GoToLocal, room_size=s, num_dists=n) for s, n in _LOCAL_SIZES},
    "GoToLocal-v0": entry(goto.GoToLocal),
    "GoToObjMazeS4R2-v0": entry(goto.GoTo, num_dists=1, room_size=4, **_FOUR_ROOMS),
    **{f"GoToObjMazeS{s}-v0": entry(goto.GoTo, num_dists=1, room_size=s) for s in (4, 5, 6, 7)},
    "GoToObjMaze-v0": entry(goto.GoTo, num_dists=1),
    "GoToObjMazeOpen-v0": entry(goto.GoTo, num_dists=1, doors_open=True),
    "GoToOpen-v0": entry(goto.GoTo, doors_open=True),
    "GoTo-v0": entry(goto.GoTo),
    "GoToImpUnlock-v1": entry(unlock.GoToImpUnlock),
    "GoToDoor-v0": entry(goto.GoToDoor),
    "GoToObjDoor-v0": entry(goto.GoToObjDoor),
    "Open-v0": entry(open.Open),
    "OpenRedDoor-v0": entry(open.OpenRedDoor),
    "OpenDoorColor-v0": entry(open.OpenDoor, select_by="color"),
    "OpenDoorLoc-v0": entry(open.OpenDoor, select_by="loc"),
    "OpenDoorDebug-v0": entry(open.OpenDoor, debug=True),
    "OpenDoor-v0": entry(open.OpenDoor),
    "OpenRedBlueDoors-v0": entry(open.OpenTwoDoors, **_RED_THEN_BLUE),
    "OpenRedBlueDoorsDebug-v0": entry(open.OpenTwoDoors, **_RED_THEN_BLUE, strict=True),
    "OpenTwoDoors-v0": entry(open.OpenTwoDoors),
    **{f"OpenDoorsOrderN{n}Debug-v1": entry(open.OpenDoorsOrder, num_doors=n, debug=True) for n in (2, 4)},
    **{f"OpenDoorsOrderN{n}-v0": entry(open.OpenDoorsOrder, num_doors=n) for n in (2, 4)},
    "Pickup-v0": entry(pickup.Pickup),
    "UnblockPickup-v0": entry(pickup.UnblockPickup),
    "PickupDistDebug-v0": entry(pickup.PickupDist, debug=True),
    "PickupDist-v0": entry(pickup.PickupDist),
    "PickupAbove-v0": entry(pickup.PickupAbove),
    "PutNextLocalS5N3-v0": entry(putnext.PutNextLocal, room_size=5, num_objs=3),
    "PutNextLocalS6N4-v0": entry(putnext.PutNextLocal, room_size=6, num_objs=4),
    "PutNextLocal-v0": entry(putnext.PutNextLocal),
    **{
        f"PutNextS{s}N{n}-v0": entry(putnext.PutNext, room_size=s, objs_per_room=n)
        for s, n in ((4, 1), (5, 1), *_PUT_SIZES)
    },
    **{
        f"PutNextS{s}N{n}Carrying-v1": entry(
            putnext.PutNext, room_size=s, objs_per_room=n, start_carrying=True
        )
        for s, n in _PUT_SIZES
    },
    "MoveTwoAcrossS5N2-v0": entry(putnext.MoveTwoAcross),
    "MoveTwoAcrossS8N9-v0": entry(putnext.MoveTwoAcross, room_size=8, objs_per_room=9),
    "Unlock-v1": entry(unlock.Unlock),
    "UnlockLocal-v0": entry(unlock.UnlockLocal),
    "UnlockLocalDist-v0": entry(unlock.UnlockLocal, distractors=True),
    "KeyInBox-v0": entry(unlock.KeyInBox),
    "UnlockPickup-v0": entry(unlock.UnlockPickup, max_steps=72),
    "UnlockPickup-v1": entry(unlock.UnlockPickup),
    "UnlockPickupDist-v0": entry(unlock.UnlockPickup, distractors=True, max_steps=72),
    "UnlockPickupDist-v1": entry(unlock.UnlockPickup, distractors=True),
    "BlockedUnlockPickup-v0": entry(unlock.BlockedUnlockPickup),
    "UnlockToUnlock-v0": entry(unlock.UnlockToUnlock),
    "ActionObjDoor-v0": entry(other.ActionObjDoor),
    **{f"FindObjS{s}-v0": entry(other.FindObj, room_size=s) for s in (5, 6, 7)},
    **{
        f"KeyCorridorS3R{rows}-v0": entry(other.KeyCorridor, room_size=3, num_rows=rows) for rows in (1, 2, 3)
    },
    **{f"KeyCorridorS{s}R3-v0": entry(other.KeyCorridor, room_size=s) for s in (4, 5, 6)},
    "KeyCorridor-v0": entry(other.KeyCorridor),
    **{f"OneRoomS{s}-v0": entry(other.LoneBall, room_size=s) for s in (20, 16, 12, 8)},
    "GoToSeqS5R2-v0": entry(Synth, **_GO_TO_SEQ, **_FOUR_ROOMS, room_size=5, num_dists=4),
    "GoToSeq-v0": entry(Synth, **_GO_TO_SEQ),
    "PickupLoc-v0": entry(Synth, **_PICKUP_LOC, num_rows=1, num_cols=1, num_dists=8),
    "SynthS5R2-v0": entry(Synth, **_SYNTH, room_size=5, num_rows=2),
    "SynthS5R2-v1": entry(Synth, **_SYNTH, **_FOUR_ROOMS, room_size=5, num_dists=7),
    "Synth-v0": entry(Synth, **_SYNTH),
    "SynthLoc-v0": entry(Synth, **_ONE_CLAUSE),
    "SynthSeq-v0": entry(Synth, implicit_unlock=False),
    "MiniBossLevel-v0": entry(Synth, **_FOUR_ROOMS, room_size=5, num_dists=7, locked_room_prob=0.25),
    "BossLevelNoUnlock-v0": entry(Synth, locked_room_prob=0, implicit_unlock=False),
    "BossLevel-v0": entry(Synth),
}

BABYAI_IDS = {f"BabyAI-{name}": row for name, row in _BABYAI.items()}
