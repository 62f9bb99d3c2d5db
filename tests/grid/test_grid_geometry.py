import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from voxgym import grid

directions = st.integers(0, 3)
STEPS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
MAP = np.zeros((4, 7), np.int32)


def test_names_and_parameters_are_the_specified_ones():
    specified = """
        align patch current_direction desired_direction; apply_minigrid_opacity image opacity;
        coordinates grid; coordinates_from_idx grid idx; crop grid origin direction radius padding_value;
        draw_grid_lines tile luminosity corner_luminosity; from_ascii_map ascii_map mapping;
        horizontal_wall grid col_idx opening_row_idx; idx_from_coordinates grid coordinates;
        mask_by_coordinates grid address comparison_fn; open_wall grid position; positions_equal a b;
        process_vis transparent; random_colour key n; random_directions key n;
        random_distinct_positions key grid n exclude; random_positions key grid n exclude;
        random_position_far_from key grid reference min_distance exclude; room height width;
        room_grid room_size num_rows num_cols; room_grid_dims room_size num_rows num_cols;
        room_grid_door_position key room_size i j side; room_interior_bounds room_size i j;
        room_mask grid room_size i j; room_top_left room_size i j; rotate direction spin;
        rotate_tile patch num_times_90; sweep seed transparent; translate position direction modulus;
        translate_forward position forward_direction modulus; two_rooms height width key;
        translate_left position forward_direction modulus; view_cone transparency_map origin radius;
        translate_right position forward_direction modulus; vertical_wall grid row_idx opening_col_idx"""
    for name, *parameters in map(str.split, specified.split(";")):
        found = inspect.signature(getattr(grid, name)).parameters.values()
        assert [one.name for one in found if one.kind != one.KEYWORD_ONLY] == parameters


def test_flat_indices_and_positions_are_inverses():
    rows, cols = grid.coordinates(MAP)
    assert_array_equal(np.stack([rows, cols]), np.indices(MAP.shape))
    positions = jax.jit(jax.vmap(grid.coordinates_from_idx, (None, 0)))(MAP, np.arange(28))
    assert_array_equal(positions, np.argwhere(MAP == 0))
    assert_array_equal(grid.coordinates_from_idx(MAP, np.arange(28)), positions)
    assert_array_equal(jax.jit(grid.idx_from_coordinates)(MAP, positions), np.arange(28))


def test_masks_and_equality():
    assert_array_equal(np.argwhere(jax.jit(grid.mask_by_coordinates)(MAP, (3, 5))), [(3, 5), (3, 6)])
    assert_array_equal(np.argwhere(grid.mask_by_coordinates(MAP, (1, 2), jnp.less)), [(0, 0), (0, 1)])
    assert grid.positions_equal(np.array([1, 2]), np.array([1, 2])).shape == ()
    assert_array_equal(grid.positions_equal(np.array([[1, 2], [2, 1], [1, 3]]), np.array([1, 2])), [1, 0, 0])


@given(directions, st.integers(-5, 5))
def test_translations_follow_the_compass(direction, distance):
    start = np.array([3, 8])
    for move, spin in ((grid.translate_forward, 0), (grid.translate_right, 1), (grid.translate_left, -1)):
        assert_array_equal(
            jax.jit(move)(start, direction, distance), start + distance * STEPS[(direction + spin) % 4]
        )
    assert_array_equal(grid.translate(start, direction), start + STEPS[direction])
    assert grid.rotate(direction, distance) == (direction + distance) % 4


@given(st.integers(-6, 6))
def test_rotate_tile_is_rot90(turns):
    square, oblong = np.arange(48).reshape(4, 4, 3), np.arange(6).reshape(2, 3)
    assert_array_equal(jax.jit(grid.rotate_tile)(square, turns), np.rot90(square, turns))
    assert_array_equal(jax.jit(lambda: grid.rotate_tile(oblong, turns))(), np.rot90(oblong, turns))


def test_a_traced_turn_of_an_oblong_is_refused():
    with pytest.raises(ValueError, match="square"):
        jax.jit(grid.rotate_tile)(MAP, 1)


@given(directions, directions)
def test_align_turns_a_pointer(current, desired):
    def pointer(direction):
        patch = np.zeros((3, 3), np.int32)
        patch[tuple(1 + STEPS[direction])] = 1
        return patch

    assert_array_equal(jax.jit(grid.align)(pointer(current), current, desired), pointer(desired))


def test_maps():
    drawn = grid.from_ascii_map("""
        #####
        #.#.#
        ##.##
        #.#.#
        #####
    """)
    walls = jax.jit(lambda at: grid.horizontal_wall(grid.vertical_wall(grid.room(5, 5), at), at, at))(2)
    assert_array_equal(walls, drawn, strict=True)
    assert_array_equal(grid.vertical_wall(MAP, 5, 1)[:, 5], [-1, 0, -1, -1])
    assert_array_equal(np.argwhere(jax.jit(grid.open_wall)(drawn, np.array([0, 4])) != drawn), [(0, 4)])
    assert_array_equal(grid.open_wall(drawn, np.array([-1, -1])), drawn)
    assert_array_equal(grid.from_ascii_map("#K\r\n.7", {"K": 5}), [[-1, 5], [0, 7]])


@pytest.mark.parametrize(("text", "cause"), [("", "empty"), ("##\n#", "line 2 has 1"), ("#?", r"'\?'")])
def test_a_bad_map_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        grid.from_ascii_map(text)


def test_two_rooms_are_split_anywhere_that_leaves_floor():
    maps, columns = jax.vmap(lambda key: grid.two_rooms(4, 8, key))(jax.random.split(jax.random.key(0), 99))
    assert set(columns.tolist()) == {2, 3, 4, 5}
    assert_array_equal(maps[0], grid.room(4, 8).at[:, columns[0]].set(-1))


def test_room_grids():
    rooms = grid.room_grid(4, 2, 3)
    assert rooms.shape == grid.room_grid_dims(4, 2, 3) == (7, 10)
    assert (grid.room_top_left(4, 1, 2), grid.room_interior_bounds(4, 1, 2)) == ((3, 6), (4, 7, 5, 8))
    i, j = np.indices((2, 3)).reshape(2, -1)
    masks = jax.vmap(lambda i, j: grid.room_mask(rooms, 4, i, j))(i, j)
    assert_array_equal(masks.sum(axis=0) - 1, rooms)
    assert_array_equal(
        jax.jit(grid.RoomsGrid.get_grid)(grid.RoomsGrid.create(2, 3, (2, 2))), rooms, strict=True
    )
    assert grid.RoomsGrid.create(2, 3, (2, 2)).get_grid(np.array([[1, 3]]))[1, 3] == 0


def test_tiles():
    image = np.array([0, 101, 255], np.uint8)
    assert_array_equal(jax.jit(grid.apply_minigrid_opacity)(image), np.uint8([76, 147, 255]), strict=True)
    lined = jax.jit(grid.draw_grid_lines)(np.zeros((8, 8, 3), np.uint8), 32, 60)
    assert_array_equal(lined[:2, :3, 0], np.uint8([[60, 32, 32], [32, 0, 0]]), strict=True)
    assert_array_equal(grid.draw_grid_lines(np.zeros((64, 64)))[:3, 9], [100, 100, 0])
