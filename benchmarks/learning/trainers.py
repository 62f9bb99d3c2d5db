"""Trains one seed with one library: `python -m benchmarks.learning.trainers NAME SEED`.

The clock starts after the imports and includes compiling. A run that is not solved ends at `BUDGET` steps.
"""

import json
import sys
import time
from collections import deque
from typing import Any

TASK = "MiniGrid-DoorKey-6x6-v0"
TIME_LIMIT = 360
BUDGET = 1_000_000
RECENT_EPISODES = 100


class Progress:
    """Solved once 90% of the last hundred or more episodes succeed."""

    def __init__(self, num_envs: int) -> None:
        self.started, self.steps, self.solved = time.perf_counter(), 0, False
        self._recent: deque[tuple[int, int]] = deque()
        # Until the first time-outs are in, only successes have ended.
        self._warm_up = num_envs * TIME_LIMIT

    def add(self, steps: int, episodes: int, successes: int) -> bool:
        """Counts a batch, and says whether to go on."""
        self.steps += steps
        if episodes:
            self._recent.append((episodes, successes))
            while sum(count for count, _ in self._recent) - self._recent[0][0] >= RECENT_EPISODES:
                self._recent.popleft()
            total, won = map(sum, zip(*self._recent, strict=True))
            self.solved = self.steps >= self._warm_up and total >= RECENT_EPISODES and won >= 0.9 * total
        return not self.solved and self.steps < BUDGET

    def result(self, unused_seconds: float = 0) -> dict[str, Any]:
        seconds = time.perf_counter() - self.started - unused_seconds
        return {"solved": self.solved, "steps": self.steps, "seconds": seconds}


def train_voxgym(seed: int) -> dict[str, Any]:
    import voxgym
    from voxgym.parallel import use_all_cores
    from voxgym.train.ppo import Config
    from voxgym.train.trainer import Trainer, default_config

    use_all_cores()
    progress = Progress(Config.num_envs)
    env, params = voxgym.make(TASK)
    config = default_config(env, params)
    trainer = Trainer(env, params, config, [seed])
    while True:
        metrics = trainer.update()
        if not progress.add(
            config.num_envs * config.horizon, int(metrics.episodes[0]), int(metrics.successes[0])
        ):
            return progress.result()


def train_navix(seed: int) -> dict[str, Any]:
    import jax
    import navix
    import numpy as np
    from navix.agents import PPO, ActorCritic, PPOHparams

    settings = PPOHparams(budget=BUDGET)
    progress = Progress(settings.num_envs)
    view = navix.observations.symbolic_first_person
    env = navix.make("Navix-DoorKey-Random-6x6-v0", observation_fn=view, max_steps=TIME_LIMIT)
    flat_space = env.observation_space.replace(shape=(int(np.prod(env.observation_space.shape)),))
    env = env.replace(observation_fn=lambda state: view(state).ravel(), observation_space=flat_space)
    agent = PPO(hparams=settings, network=ActorCritic(len(env.action_set)), env=env)
    program = jax.jit(agent.train).lower(jax.random.PRNGKey(seed)).compile()
    compiled = time.perf_counter()
    logs = jax.device_get(program(jax.random.PRNGKey(seed))[1])
    ended, returns = logs["agent/train/done_mask"], logs["agent/train/returns"]
    for update_ended, update_returns in zip(ended, returns, strict=True):
        if not progress.add(
            update_ended.size, int(update_ended.sum()), int((update_returns[update_ended] > 0).sum())
        ):
            break
    # Its whole run is one call, so it is charged only the share that came before success.
    return progress.result((time.perf_counter() - compiled) * (1 - progress.steps / ended.size))


def train_sb3(seed: int) -> dict[str, Any]:
    import gymnasium
    from minigrid.wrappers import ImgObsWrapper
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env

    # Eight envs, as its own zoo uses for MiniGrid, are much faster than its default of one.
    progress = Progress(num_envs := 8)
    envs = make_vec_env(
        lambda: gymnasium.wrappers.FlattenObservation(ImgObsWrapper(gymnasium.make(TASK))), num_envs, seed
    )

    def count(variables: dict[str, Any], _: Any) -> bool:
        return progress.add(num_envs, int(variables["dones"].sum()), int((variables["rewards"] > 0).sum()))

    PPO("MlpPolicy", envs, n_steps=128, seed=seed, device="cpu").learn(BUDGET, count)
    return progress.result()


if __name__ == "__main__":
    trainer = {"voxgym": train_voxgym, "navix": train_navix, "sb3": train_sb3}[sys.argv[1]]
    print(json.dumps(trainer(int(sys.argv[2]))))
