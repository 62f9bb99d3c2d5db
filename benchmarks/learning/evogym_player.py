"""Steps real EvoGym: an action as a line of JSON in (null to reset), and its results out."""

import json
import sys

import evogym.envs  # noqa: F401
import gymnasium
import numpy as np

env = gymnasium.make(sys.argv[1], body=np.array(json.loads(sys.argv[2])))
for line in sys.stdin:
    action = json.loads(line)
    obs, reward, *flags = (
        (env.reset()[0], 0, False, False) if action is None else env.step(np.array(action))[:4]
    )
    print(json.dumps([obs.tolist(), float(reward), *map(bool, flags)]), flush=True)
