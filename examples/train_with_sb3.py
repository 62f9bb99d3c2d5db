"""Stable-Baselines3's PPO, on one batched program. Usage: python train_with_sb3.py [STEPS]"""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

from voxgym.adapters.sb3 import SB3VecEnv

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
envs = VecMonitor(SB3VecEnv("MiniGrid-Empty-5x5-v0", num_envs=16))
# The view holds small codes, not pixels, and is too small for the default CNN.
model = PPO("MlpPolicy", envs, n_steps=64, policy_kwargs={"normalize_images": False}, seed=0)
model.learn(steps)
mean, _ = evaluate_policy(model, model.get_env(), n_eval_episodes=64, deterministic=False)
print(f"mean return: {mean:.3f}")
