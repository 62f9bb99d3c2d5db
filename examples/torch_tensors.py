"""A PyTorch policy on the functional env, with tensors passed both ways by DLPack."""

import jax
import torch

import voxgym

env, params = voxgym.make("MiniGrid-Empty-5x5-v0", image_only=True)
step = jax.jit(jax.vmap(lambda key, state, action: env.step(key, state, action, params)))
keys = jax.random.split(jax.random.key(0), (101, 256))
images, states = jax.vmap(lambda key: env.reset(key, params))(keys[0])

torch.manual_seed(0)
network = torch.nn.Linear(7 * 7 * 3, env.num_actions, device=torch.from_dlpack(images).device)
total = episodes = 0
for step_keys in keys[1:]:
    logits = network(torch.from_dlpack(images).flatten(1) / 10)
    actions = torch.distributions.Categorical(logits=logits).sample().to(torch.int32)
    images, states, rewards, terminated, truncated, _ = step(
        step_keys, states, jax.numpy.from_dlpack(actions)
    )
    total, episodes = total + rewards.sum(), episodes + (terminated | truncated).sum()
print(f"mean return: {total / episodes:.3f}")
