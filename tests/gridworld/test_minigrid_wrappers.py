"""MiniGrid's own wrappers give the same results on our env as on theirs."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from minigrid import wrappers
from twins import copy_level, make_real

WRAPPERS = {
    "ImgObs": wrappers.ImgObsWrapper,
    "OneHotPartialObs": wrappers.OneHotPartialObsWrapper,
    "FlatObs": wrappers.FlatObsWrapper,
    "DictObservationSpace": wrappers.DictObservationSpaceWrapper,
    "Reseed": lambda env: wrappers.ReseedWrapper(env, seeds=[5]),
    "StochasticAction": lambda env: wrappers.StochasticActionWrapper(env, prob=0.5),
    "FullyObs": wrappers.FullyObsWrapper,
    "PositionBonus": wrappers.PositionBonus,
    "ActionBonus": wrappers.ActionBonus,
    "RGBImgObs": wrappers.RGBImgObsWrapper,
    "RGBImgPartialObs": wrappers.RGBImgPartialObsWrapper,
    "ViewSize": lambda env: wrappers.ViewSizeWrapper(env, 9),
    "RGB over ViewSize": lambda env: wrappers.RGBImgPartialObsWrapper(wrappers.ViewSizeWrapper(env, 5)),
    "SymbolicObs": wrappers.SymbolicObsWrapper,
    "DirectionObs": wrappers.DirectionObsWrapper,
    "NoDeath": lambda env: wrappers.NoDeath(env, ("lava",)),
    "MoveAction": wrappers.MoveActionWrapper,
}


@pytest.mark.parametrize("name", WRAPPERS)
@pytest.mark.parametrize("env_id", ["MiniGrid-DoorKey-5x5-v0", "MiniGrid-LavaGapS5-v0"])
def test_a_wrapper_runs_unchanged(env_id, name):
    ours, real = WRAPPERS[name](gymnasium.make(f"voxgym/{env_id}")), WRAPPERS[name](make_real(env_id))
    real.reset()
    if name != "Reseed":
        ours.unwrapped.np_random = np.random.default_rng(0)
    assert ours.observation_space.contains(ours.reset()[0])
    copy_level(ours.unwrapped, real.unwrapped)
    ours.np_random, real.np_random = np.random.default_rng(1), np.random.default_rng(1)

    for action in np.random.default_rng(2).integers(ours.action_space.n, size=60).tolist():
        (obs, reward, *flags, _), (real_obs, real_reward, *real_flags, _) = (
            ours.step(action),
            real.step(action),
        )
        if isinstance(real_obs, dict):
            real_obs["direction"] = int(real_obs["direction"])
        assert data_equivalence(obs, real_obs, exact=True)
        assert (reward, flags) == (pytest.approx(real_reward, abs=1e-6), real_flags)


def test_reseeding_repeats_the_level():
    env = wrappers.ReseedWrapper(gymnasium.make("voxgym/MiniGrid-DoorKey-8x8-v0"), seeds=[1, 2])
    levels = [env.reset() and env.unwrapped.to_world() for _ in range(3)]
    assert levels[0] == levels[2] != levels[1]
