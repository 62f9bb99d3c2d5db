"""rejax's PPO, through the five-value gymnax adapter. Usage: python train_with_rejax.py [STEPS]"""

import sys

import jax
from rejax import PPO

from voxgym.adapters import gymnax

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 40_000
env, params = gymnax.make("MiniGrid-Empty-5x5-v0", five_values=True)
ppo = PPO.create(
    env=env,
    env_params=params,
    total_timesteps=steps,
    eval_freq=steps,
    num_envs=16,
    num_epochs=4,
    normalize_observations=True,
)
_, (_, returns) = jax.jit(ppo.train)(jax.random.PRNGKey(0))
print(f"mean return: {returns[-1].mean():.3f}")
