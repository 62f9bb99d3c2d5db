"""One attempt at a level, with the distribution of MiniGrid's `RoomGrid`.

Many attempts are thrown away, so a draft is only a short list of things and their positions. The map is
painted once, from the draft that is accepted. Rooms are numbered row by row.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from voxgym import grid
from voxgym.core import draws
from voxgym.core.bitset import nth_set_bit
from voxgym.core.platforms import stored
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.babyai.reachability import all_reachable
from voxgym.envs.gridworld.cells import CLOSED_DOOR, EMPTY, GREY_WALL, KEY, Cell
from voxgym.envs.gridworld.room_grid import inner_walls, walls_to_open
from voxgym.envs.gridworld.rules import SIDES
from voxgym.worlds import CARRIABLE, COLORS

NUM_LOOKS = len(CARRIABLE) * len(COLORS)
"""How many objects can be told apart."""

NO_ROOM = -1

_NO_SPOT = 2**30


class Things(NamedTuple):
    positions: Array  # i32[n, 2]
    cells: Array  # i32[n]. An object that is absent is EMPTY, and a door that is absent is a wall.

    def __add__(self, other: Things) -> Things:  # type: ignore[override]
        return Things(*(jnp.concatenate(pair) for pair in zip(self, other, strict=True)))

    @property
    def present(self) -> Array:
        """The positions, with those of absent things off the map."""
        return jnp.where(cells.is_any(self.cells, EMPTY, cells.WALL)[:, None], -1, self.positions)


class Draft:
    """Draws doors, objects and the agent. As in a `Level`, each draw is a traced value.

    Attributes:
        accepted: whether the attempt stands, or None while nothing could have spoiled it.
        locked_room: the room that `add_locked_room` drew, or `NO_ROOM`.
        carrying: what the agent starts with.
    """

    def __init__(self, key: Array, room_size: int, num_rows: int, num_cols: int) -> None:
        self._key, self._draws = key, 0
        self.room_size, self.num_rows, self.num_cols = room_size, num_rows, num_cols
        self.num_rooms, self._pitch, self._side = num_rows * num_cols, room_size - 1, room_size - 2
        self.objects = self.doors = Things(jnp.zeros((0, 2), jnp.int32), jnp.zeros(0, jnp.int32))
        # MiniGrid parks the agent in the middle room until it is placed, and keeps objects away from it.
        self.agent_pos = self._corner(self.room(num_rows // 2, num_cols // 2)) + room_size // 2
        self.agent_dir = jnp.int32(0)
        self.carrying: Cell = EMPTY
        self.locked_room: ArrayLike = NO_ROOM
        self.accepted: Array | None = None

    def next_key(self) -> Array:
        self._draws += 1
        return draws.nth_key(self._key, self._draws)

    def rand_int(self, low: ArrayLike, high: ArrayLike, shape: tuple[int, ...] = ()) -> Array:
        return draws.random_int(self.next_key(), low, high, shape)

    def rand_bool(self, odds: ArrayLike = 0.5) -> Array:
        """True with the given probability."""
        return jnp.less(draws.random_bits(self.next_key(), np.shape(odds)) >> 8, jnp.float32(odds) * 2**24)

    def rand_elem(self, options: ArrayLike, shape: tuple[int, ...] = ()) -> Array:
        return jnp.asarray(options, jnp.int32)[self.rand_int(0, np.shape(options)[0], shape)]

    def rand_colors(self, count: int) -> Array:
        return self.rand_int(0, len(COLORS), (count,))

    def rand_distinct(self, n: ArrayLike, count: int) -> Array:
        """`count` different integers below `n`, in a random order."""
        return _without_replacement(self.rand_int(0, n - np.arange(count, dtype=np.int32)), None)

    def rand_objects(
        self, count: int, *, unique: bool = False, besides: ArrayLike | tuple[int, ...] = ()
    ) -> Array:
        """Keys, balls and boxes, like none of `besides`. If `unique`, like no other object of the level."""
        banned = jnp.concatenate(
            [jnp.asarray(besides, jnp.int32), self.objects.cells[: None if unique else 0]]
        )
        looks_banned = (cells.kind_of(banned) - KEY) * len(COLORS) + cells.color_of(banned)
        left = NUM_LOOKS - len(banned)
        looks = self.rand_distinct(left, count) if unique else self.rand_int(0, left, (count,))
        if len(banned):
            looks = nth_set_bit(jnp.broadcast_to(~(1 << looks_banned).sum(), count).astype(jnp.uint32), looks)
        things: Array = cells.cell(KEY + looks // len(COLORS), looks % len(COLORS))
        return things

    def require(self, condition: Array) -> None:
        """Throws the whole attempt away unless `condition` holds."""
        self.accepted = condition if self.accepted is None else self.accepted & condition

    def room(self, row: int, col: int) -> int:
        return row * self.num_cols + col

    def other_room(self, number: ArrayLike) -> Array:
        """The room with this number when the locked one is not counted."""
        return jnp.asarray(number) + (jnp.asarray(number) >= self.locked_room)

    def is_in_room(self, positions: Array, room: ArrayLike) -> Array:
        """Whether each position is in the room or on its walls."""
        offsets = positions - self._corner(room)[None]
        down, east = offsets[:, 0], offsets[:, 1]
        return (down >= 0) & (down <= self._pitch) & (east >= 0) & (east <= self._pitch)

    def room_of(self, positions: Array) -> Array:
        return positions[..., 0] // self._pitch * self.num_cols + positions[..., 1] // self._pitch

    def add_doors(self, room: ArrayLike, sides: ArrayLike, doors: Cell) -> Array:
        """Puts a door anywhere along each of these walls of a room, and returns the doors."""
        sides = jnp.atleast_1d(jnp.asarray(sides))
        along, across = self.rand_int(1, self._pitch, sides.shape), jnp.where(sides < 2, self._pitch, 0)
        is_upright = sides % 2 == 0
        offsets = grid.position_of(jnp.where(is_upright, along, across), jnp.where(is_upright, across, along))
        added = jnp.broadcast_to(jnp.asarray(doors, jnp.int32), sides.shape)
        self.doors += stored(Things(self._corner(room)[None] + offsets, added))
        return added

    def add_four_doors(self, colors: Array, locked: ArrayLike = False) -> Array:
        """Gives the second room of the second row a door in each direction."""
        doors = cells.cell(jnp.where(locked, cells.LOCKED_DOOR, CLOSED_DOOR), colors)
        return self.add_doors(self.room(1, 1), np.arange(4), doors)

    def inner_sides(self, rooms: ArrayLike) -> Array:
        """`bool[..., 4]`: whether another room lies in each direction."""
        row, col = jnp.divmod(jnp.asarray(rooms), self.num_cols)
        return jnp.stack([col < self.num_cols - 1, row < self.num_rows - 1, col > 0, row > 0], axis=-1)

    def rand_side(self, room: ArrayLike) -> Array:
        return grid.random_index(self.next_key(), self.inner_sides(room))

    def add_locked_room(self, room: Array, side: Array, happens: ArrayLike = True) -> Array:
        """Gives the room a locked door, puts its key in another room, and returns the door."""
        color = self.rand_colors(1)
        door = self.add_doors(room, side, jnp.where(happens, cells.cell(cells.LOCKED_DOOR, color), GREY_WALL))
        self.locked_room = room
        key_room = self.other_room(self.rand_int(0, self.num_rooms - 1))
        self.add_objects(jnp.where(happens, cells.cell(KEY, color), EMPTY), key_room)
        self.locked_room = jnp.where(happens, room, NO_ROOM)
        return door[0]

    def connect_all(self, colors: Array | None = None) -> None:
        """Adds closed doors at random walls until every room can be reached, but none to the locked room.

        Args:
            colors: the colour for each of the inner walls, by default drawn from all six.
        """
        if self.num_rooms == 1:
            return
        rooms, neighbours, spots = inner_walls(self.room_size, self.num_rows, self.num_cols)
        first, last = (np.stack(np.divmod(spots[:, end], self._width), axis=1) for end in (0, -1))
        along = self.rand_int(0, self._side, (len(spots),))
        positions = jnp.int32(first) + along[:, None] * np.int32(last > first)
        colors = self.rand_colors(len(spots)) if colors is None else colors
        doors, is_open = cells.cell(CLOSED_DOOR, colors), jnp.zeros(len(spots), bool)
        for position, door in zip(self.doors.present, self.doors.cells, strict=True):
            is_here = ((first <= position[None]) & (position[None] <= last)).all(axis=1)
            positions = jnp.where(is_here[:, None], position[None], positions)
            doors, is_open = jnp.where(is_here, door, doors), is_open | is_here
        opened, is_possible = walls_to_open(self.next_key(), is_open, rooms, neighbours, self.locked_room)
        self.doors = stored(Things(positions, jnp.where(opened | is_open, doors, GREY_WALL)))
        if self.locked_room is not NO_ROOM:
            self.require(is_possible)

    @property
    def num_inner_walls(self) -> int:
        return 2 * self.num_rooms - self.num_rows - self.num_cols

    def add_objects(self, things: Cell, rooms: ArrayLike | None = None) -> Array:
        """Places objects one by one, each in its room or else a random one, but not beside the agent."""
        added = jnp.atleast_1d(jnp.asarray(things, jnp.int32))
        if len(added) == 0:
            return added
        area, is_one_room = self._side**2, self.num_rooms == 1 or (rooms is not None and np.ndim(rooms) == 0)
        rooms = (
            self.rand_int(0, self.num_rooms, added.shape) if rooms is None else jnp.asarray(rooms, jnp.int32)
        )
        rooms = stored(jnp.broadcast_to(rooms, added.shape))

        # Free spots are counted through all the rooms, so an object needs only its rank among them.
        taken = stored(self._taken_spots())
        start, end = (bound - _count_below(taken, bound) for bound in (rooms * area, (rooms + 1) * area))
        is_before = np.tri(len(added), k=-1, dtype=bool)
        earlier = is_before if is_one_room else is_before & (rooms[:, None] == rooms[None])
        left = end - start - earlier.sum(axis=1, dtype=np.int32)
        ranks = _without_replacement(
            start + self.rand_int(0, jnp.maximum(left, 1)), None if is_one_room else rooms
        )
        spots = ranks + _count_below(stored(taken - _count_below(taken, taken)), ranks + 1)

        if len(taken) + len(added) > area:
            self.require(((left > 0) | (added == EMPTY)).all())
        down, east = jnp.divmod(stored(spots - rooms * area), self._side)
        self.objects += stored(Things(self._corner(rooms) + grid.position_of(down + 1, east + 1), added))
        return added

    def add_distractors(self, count: int, rooms: ArrayLike | None = None, *, unique: bool = False) -> Array:
        """Adds random objects and returns them. Any order of them is as likely as any other."""
        return self.add_objects(self.rand_objects(count, unique=unique), rooms)

    def place_agent(self, room: ArrayLike | None = None) -> None:
        """Draws a pose that faces no object or door, in the room or else in any but the locked one."""
        if room is None:
            room = self.rand_int(0, self.num_rooms)
            if self.locked_room is not NO_ROOM:
                # MiniGrid tries the locked room too before it moves on, and gives up if it finds no pose.
                if self._may_lack_poses:
                    self.require(self._poses(room).any())
                instead = self.other_room(self.rand_int(0, self.num_rooms - 1))
                room = jnp.where(room == self.locked_room, instead, room)
        if len(self.objects.cells) + len(self.doors.cells) == 0:
            pose = self.rand_int(0, 4 * self._side**2)
        else:
            poses = self._poses(room)
            pose = grid.random_index(self.next_key(), poses)
            if self._may_lack_poses:
                self.require(poses.any())
        direction, spot = jnp.divmod(stored(pose), self._side**2)
        position = self._corner(room) + 1 + grid.position_of(*jnp.divmod(spot, self._side))
        self.agent_pos, self.agent_dir = stored((position, direction))

    def fill_maze(self, count: int) -> Array:
        """Places the agent, connects the rooms, and returns `count` objects scattered through them."""
        self.place_agent()
        self.connect_all()
        return self.add_distractors(count)

    def is_all_reachable(self, only_room: int | None = None) -> Array:
        """Whether the agent can walk up to everything. Naming the one room that holds it all saves time."""
        shape = (1, 1) if only_room is not None else (self.num_rows, self.num_cols)
        rows, cols = np.indices(grid.room_grid_dims(self.room_size, *shape))
        corner = self._corner(only_room or 0)
        objects, doors = (things.present - corner[None] for things in (self.objects, self.doors))
        floor = (rows % self._pitch != 0) & (cols % self._pitch != 0)
        return all_reachable(floor, self.agent_pos - corner, objects, doors)

    def require_reachable(self, only_room: int | None = None) -> None:
        if len(self.doors.cells) or len(self.objects.cells) > 1:
            self.require(self.is_all_reachable(only_room))

    @property
    def _width(self) -> int:
        return self.num_cols * self._pitch + 1

    @property
    def _may_lack_poses(self) -> bool:
        """A free cell along the walls has a pose, unless it is in front of one of the four doors."""
        return len(self.objects.cells) + 4 >= 4 * (self._side - 1)

    def _corner(self, rooms: ArrayLike) -> Array:
        return grid.position_of(*jnp.divmod(jnp.asarray(rooms), self.num_cols)) * self._pitch

    def _taken_spots(self) -> Array:
        """Where no object may go: different numbers of floor cells, room by room, padded with `_NO_SPOT`."""
        objects = self.objects.present
        near_agent = self.agent_pos[None] + np.vstack([np.zeros(2, np.int32), SIDES])
        is_repeated = grid.positions_equal(near_agent[:, None], objects[None]).any(axis=1)
        positions = jnp.concatenate([objects, jnp.where(is_repeated[:, None], -1, near_agent)])
        down, east = (positions % self._pitch - 1).T
        spots = (self.room_of(positions) * self._side + down) * self._side + east
        return jnp.where((positions[:, 0] > 0) & (down >= 0) & (east >= 0), spots, _NO_SPOT)

    def _poses(self, room: ArrayLike) -> Array:
        """`bool[4, side, side]`, for each direction and floor cell of the room."""
        things = (self.objects + self.doors).present
        down, east = (things - self._corner(room)[None]).T
        bits = jnp.where(self.is_in_room(things, room), 1 << (east & 31).astype(jnp.uint32), 0)
        lines = np.arange(self.room_size, dtype=np.int32)
        taken = stored(jnp.where(down[:, None] == lines[None], bits[:, None], 0).sum(axis=0))
        here = taken[1:-1]
        blocked = stored(jnp.stack([here >> 1, taken[2:], here << 1, taken[:-2]]) | here[None])
        return stored(blocked[..., None] >> np.uint32(lines[None, None, 1:-1]) & 1 == 0)


def _count_below(values: Array, bounds: Array) -> Array:
    return (values[:, None] < bounds[None]).sum(axis=0, dtype=jnp.int32)


def _without_replacement(ranks: Array, groups: Array | None) -> Array:
    """Turns each rank among what its group's earlier draws left into a rank among the whole."""
    drawn = ranks = stored(ranks)
    places = np.arange(len(ranks))
    for earlier in reversed(places[:-1]):
        skips = (places > earlier) & (ranks >= drawn[earlier])
        ranks += skips if groups is None else skips & (groups == groups[earlier])
    return stored(ranks)
