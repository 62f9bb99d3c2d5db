"""The order of random placement, and the check that it never runs out of cells."""

import itertools
import random

import pytest

from voxgym.worlds import MAX_RANDOM_ENTITIES, Entity, EvoWorld, placement_order


def balls(**regions):
    return {symbol: Entity("ball", region=region) for symbol, region in regions.items()}


def test_the_fewest_free_cells_go_first_and_ties_keep_file_order():
    legend = balls(a=(0, 1, 3, 1), b=(3, 1, 5, 1), c=(0, 0, 5, 0), d=(0, 1, 2, 1))
    world = EvoWorld.from_ascii("abcd..\n>####.", legend)
    assert [obj.name for obj in placement_order(world)] == ["ball_c", "ball_b", "ball_d", "ball_a"]


def test_a_drawn_cell_is_free_but_a_fixed_agents_is_not():
    EvoWorld.from_ascii(">aa", balls(a=(0, 0, 2, 0)))
    with pytest.raises(ValueError, match="too few free cells: it needs 2 and has 1"):
        EvoWorld.from_ascii(">aa", balls(a=(0, 0, 1, 0)))


def test_a_world_that_only_lucky_draws_complete_is_refused():
    with pytest.raises(ValueError, match=r"'ball_b'.*needs 2 and has 2, of which .* can take 1"):
        EvoWorld.from_ascii(">abb", balls(a=(1, 0, 2, 0), b=(2, 0, 3, 0)))


def test_the_worst_case_is_found_whichever_side_it_lies_on():
    # c runs out only if a leaves the corner to b.
    for a, b, c in [((2, 0, 3, 0), (3, 0, 3, 1), (1, 0, 3, 0)), ((0, 0, 1, 0), (0, 0, 0, 1), (0, 0, 2, 0))]:
        with pytest.raises(ValueError, match=r"'ball_c'.*needs 2 and has 3, of which .* can take 2"):
            EvoWorld.from_ascii(".>a.\n.bcc", balls(a=a, b=b, c=c))


def test_the_number_of_random_entities_is_limited():
    def row_of_balls(count):
        return EvoWorld.from_ascii(">" + "a" * count, balls(a=(0, 0, count, 0)))

    row_of_balls(MAX_RANDOM_ENTITIES)
    with pytest.raises(ValueError, match=f"at most {MAX_RANDOM_ENTITIES}"):
        row_of_balls(MAX_RANDOM_ENTITIES + 1)


def some_draws_run_out(world):
    """Follows every sequence of draws."""
    outcomes = {frozenset(obj.get_pos() for obj in world.objects.values() if obj.region is None)}
    for obj in placement_order(world):
        x_min, y_min, x_max, y_max = obj.region
        cells = set(itertools.product(range(x_min, x_max + 1), range(y_min, y_max + 1)))
        for _ in obj.types:
            if any(cells <= taken for taken in outcomes):
                return True
            outcomes = {taken | {cell} for taken in outcomes for cell in cells - taken}
    return False


def test_the_check_refuses_exactly_the_worlds_that_can_run_out():
    rng = random.Random(0)
    verdicts = []
    for _ in range(600):
        world = EvoWorld()
        world.add_from_array("agent", [[1]], 3, 2, entity=Entity("agent"))
        for slot in range(rng.randint(2, 5)):
            xs, ys = sorted(rng.sample(range(4), 2)), sorted(rng.choices(range(3), k=2))
            ball = Entity("ball", region=(xs[0], ys[0], xs[1], ys[1]))
            cells = [[1] * rng.randint(1, 2)]
            world.add_from_array(f"ball{slot}", cells, slot % 2 * 2, slot // 2, entity=ball)
        verdicts.append(some_draws_run_out(world))
        if verdicts[-1]:
            with pytest.raises(ValueError, match="too few free cells"):
                world.check_gridworld()
        else:
            world.check_gridworld()
    assert 50 < sum(verdicts) < 550
