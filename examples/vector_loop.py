"""Q-learning in NumPy, on Gymnasium's vector interface. Usage: python vector_loop.py [STEPS]"""

import sys
from collections import defaultdict, deque

import gymnasium
import numpy as np

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
envs = gymnasium.make_vec("voxgym:voxgym/MiniGrid-Empty-5x5-v0", num_envs=64, image_only=True)
values = defaultdict(lambda: np.zeros(envs.single_action_space.n))
returns, rng = deque(maxlen=100), np.random.default_rng(0)

images, _ = envs.reset(seed=0)
restarting = np.zeros(envs.num_envs, bool)
for _ in range(steps // envs.num_envs):
    rows = [values[image.tobytes()] for image in images]
    # A little noise explores, and breaks ties.
    actions = np.argmax(rows + 0.01 * rng.gumbel(size=np.shape(rows)), axis=1)
    images, rewards, terminated, truncated, _ = envs.step(actions)
    # The step after an ending only resets its world, so there is nothing to learn from it.
    for i in np.flatnonzero(~restarting):
        future = 0 if terminated[i] else values[images[i].tobytes()].max()
        rows[i][actions[i]] += 0.5 * (rewards[i] + 0.9 * future - rows[i][actions[i]])
    restarting = terminated | truncated
    returns.extend(rewards[restarting])
print(f"mean return: {np.mean(returns):.3f}")
