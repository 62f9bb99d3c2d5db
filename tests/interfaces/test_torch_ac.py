"""torch-ac trains with only the id changed. It has a process of its own, since it sets the start method."""

import importlib.util
import subprocess
import sys

import pytest

# As in rl-starter-files, every env is made and reset before the workers are forked.
SCRIPT = """
import multiprocessing, sys
import gymnasium, numpy as np, torch, torch_ac

class Model(torch.nn.Module, torch_ac.ACModel):
    def __init__(self, size, actions):
        super().__init__()
        self.torso = torch.nn.Sequential(torch.nn.Linear(size, 64), torch.nn.Tanh())
        self.actor, self.critic = torch.nn.Linear(64, actions), torch.nn.Linear(64, 1)

    def forward(self, obs):
        hidden = self.torso(obs.image.flatten(1) / 5)
        return torch.distributions.Categorical(logits=self.actor(hidden)), self.critic(hidden).squeeze(1)

def preprocess(observations, device=None):
    images = np.array([obs["image"] for obs in observations])
    return torch_ac.DictList({"image": torch.tensor(images, device=device, dtype=torch.float)})

torch.manual_seed(0)
np.random.seed(0)
envs = [gymnasium.make(sys.argv[1]) for _ in range(3)]
for index, env in enumerate(envs):
    env.reset(seed=index)
model = Model(np.prod(envs[0].observation_space["image"].shape), envs[0].action_space.n)
algo = torch_ac.PPOAlgo(envs, model, lr=0.003, recurrence=1, batch_size=128, preprocess_obss=preprocess)
returns = []
for _ in range(30):
    experiences, logs = algo.collect_experiences()
    algo.update_parameters(experiences)
    returns.append(np.mean(logs["return_per_episode"]))
print(len(multiprocessing.active_children()), np.mean(returns[:2]), returns[-1])
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
@pytest.mark.skipif(not importlib.util.find_spec("torch_ac"), reason="torch-ac is not installed")
def test_torch_ac_trains_with_two_workers():
    command = [sys.executable, "-c", SCRIPT, "voxgym:voxgym/MiniGrid-Empty-5x5-v0"]
    process = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr[-3000:]
    workers, first, last = map(float, process.stdout.split())
    assert workers == 2
    assert first < 0.6 < 0.85 < last
