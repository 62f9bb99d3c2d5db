"""Keeps `env.unwrapped.grid`, its objects and the episode's state in step with each other."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from voxgym.adapters.grid_objects import Origin, origin_of
from voxgym.adapters.grid_view import GridView
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.rules import Dodge, Fetch, Mixed, OpenInOrder, PutNear, Reach, Rules
from voxgym.envs.gridworld.state import GridState

_DOORS = (cells.OPEN_DOOR, cells.CLOSED_DOOR, cells.LOCKED_DOOR)


class LiveGrid(GridView):
    """The level of one episode. The place after the last cell is the agent's hand.

    It holds no env: the env asks it for `edited` states, and has it `follow` each step. So a copy of it, or
    the grid of an episode that is over, changes nothing.
    """

    def __init__(self, state: GridState, rules: Rules) -> None:
        super().__init__(_map_of(state).T, state.kinds, state.has_marks)
        rules = rules.options[int(rules.index)] if isinstance(rules, Mixed) else rules
        self._hand, self._has_stepped = self.width * self.height, bool(state.step_count)
        self._cells, self._landmarks = _cells_of(state), self._landmarks_of(state)
        self._is_edited, self._followed = False, b""  # the latter as `follow` last saw the state
        self._has_obstacles = isinstance(rules, Dodge)
        self._lifted: dict[int, Any] = {}  # by landmark, the obstacles that were written over
        # MiniGrid's other tasks remember a position, and not an object.
        self._landmarks_are_objects = isinstance(rules, Dodge | OpenInOrder)
        self._pays_for_goals = isinstance(rules, Reach | Dodge)
        self._refuses_goals = rules.is_built_in and not self._pays_for_goals
        # These two ask for a type and a colour, and so take any object that has them.
        targets = self._cells[cells.is_target(self._cells) & isinstance(rules, Fetch | PutNear)]
        self._wanted_looks = set(cells.look_of(targets).tolist())

    @property
    def carrying(self) -> Any:
        return self._object_at(self._hand)

    @carrying.setter
    def carrying(self, thing: Any) -> None:
        self._put(self._hand, thing)

    def with_cells_of(self, grid: Any) -> Self:
        """The level with another grid's objects."""
        if (getattr(grid, "width", None), getattr(grid, "height", None)) != (self.width, self.height):
            raise ValueError(f"grid must be a Grid of {self.width} x {self.height}, as the task is compiled")
        new = copy.copy(self)
        vars(new).update({name: copy.copy(part) for name, part in vars(self).items()})
        new.grid = grid.grid
        return new

    def edited(self, state: GridState, *, before_step: bool = False) -> GridState | None:
        """The state with the changes since the last call, or None if there are none."""
        self._read_objects()
        # MiniGrid moves each obstacle on from its last position, whatever stands there by now.
        while before_step and self._lifted:
            landmark, obstacle = self._lifted.popitem()
            super()._put(self._landmarks[landmark], obstacle)
            self._is_edited = True
        if not self._is_edited:
            return None
        self._is_edited, self._followed = False, b""
        drawn = self._cells[:-1].reshape(self.height, self.width)
        return state.replace(
            padded_cells=np.pad(drawn, state.margin, constant_values=cells.GREY_WALL),
            carrying=self._cells[-1],
            landmarks=np.stack(np.divmod(np.array(self._landmarks, np.int32), self.width), axis=1),
        )

    def follow(self, state: GridState) -> None:
        """Moves and changes the objects as the step that led to `state` did."""
        content = state.padded_cells.tobytes() + state.carrying.tobytes() + state.landmarks.tobytes()
        if content == self._followed:
            return
        before, starts = self._cells, self._landmarks
        self._cells, self._landmarks = _cells_of(state), self._landmarks_of(state)
        self._has_stepped, self._followed = True, content
        moves = [(start, end) for start, end in zip(starts, self._landmarks, strict=True) if start != end]
        for end, held in [(end, self._objects.pop(start)) for start, end in moves if start in self._objects]:
            self._settle(end, *held)
        changed = np.flatnonzero(before != self._cells).tolist()
        loose = [thing for place in changed for thing in self._loosen(place)]
        for place in changed:
            code = self._cells.item(place)
            thing = next((thing for thing in loose if self._is_like(thing, code)), None)
            if thing is not None and place not in self._objects:
                loose.remove(thing)
                self._settle(place, thing, code)

    def _loosen(self, place: int) -> list[Any]:
        """The objects that have left a place: what stood there, and what that contained."""
        code = self._cells.item(place)
        thing, known = self._objects.get(place, (None, code))
        if known == code:
            return []
        if {cells.kind_of(known), cells.kind_of(code)} <= {*_DOORS} and known >> 4 == code >> 4:
            thing.is_open = cells.kind_of(code) == cells.OPEN_DOOR
            thing.is_locked = cells.kind_of(code) == cells.LOCKED_DOOR
            self._objects[place] = thing, code
            return []
        del self._objects[place]
        return [thing] if thing.contains is None else [thing, thing.contains]

    def _is_like(self, thing: Any, code: int) -> bool:
        """A thing that comes out of a box has lost its marks."""
        return code in (self._code_of(thing), self._bare_code_of(thing))

    def _settle(self, place: int, thing: Any, code: int) -> None:
        self._objects[place], thing.cur_pos = (thing, code), self._position(place)

    def _position(self, place: int) -> tuple[int, int]:
        return (-1, -1) if place == self._hand else (place % self.width, place // self.width)

    def _new_object(self, place: int, code: int, landmark: int | None = None) -> Any:
        landmark = self._landmarks.index(place) if place in self._landmarks else None
        thing = super()._new_object(place, code, landmark)
        thing.cur_pos = self._position(place)
        if not (self._has_stepped and thing.can_pickup()):
            thing.init_pos = thing.cur_pos
        return thing

    def _put(self, place: int, thing: Any) -> None:
        if self._has_obstacles and place in self._landmarks:
            self._lifted.setdefault(self._landmarks.index(place), self._object_at(place))
        super()._put(place, thing)
        self._is_edited = True
        origin = origin_of(thing) if self._landmarks_are_objects and place != self._hand else None
        if origin and origin.landmark is not None and origin.landmark < len(self._landmarks):
            self._landmarks[origin.landmark] = place
            self._lifted.pop(origin.landmark, None)

    def _check(self, thing: Any, depth: int) -> None:
        super()._check(thing, depth)
        if self._refuses_goals and thing.type == "goal" and origin_of(thing) is None:
            raise ValueError("this task's rules are compiled, and do not pay for a goal square")

    def _is_target(self, look: int, origin: Origin | None) -> bool:
        if origin is None:
            return look in self._wanted_looks or (self._pays_for_goals and cells.kind_of(look) == cells.GOAL)
        if self._wanted_looks and look != cells.look_of(origin.byte):
            return look in self._wanted_looks
        return super()._is_target(look, origin)

    def _landmarks_of(self, state: GridState) -> list[int]:
        return [row * self.width + col for row, col in state.landmarks.tolist()]


def _map_of(state: GridState) -> NDArray[Any]:
    """`state.cells` would slice a large map with JAX."""
    return np.asarray(state.padded_cells)[state.margin : -state.margin, state.margin : -state.margin]


def _cells_of(state: GridState) -> NDArray[Any]:
    return np.concatenate((_map_of(state), state.carrying), axis=None)
