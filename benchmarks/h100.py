"""Compiles the timed rollout for an NVIDIA H100, on a machine that need not have a GPU."""

import jax
from jax.experimental import topologies

from benchmarks.jax_loop import JaxEnv, rollout_shapes
from benchmarks.records import Workload

# XLA's `GpuTargetConfigProto`, for the SXM card with 80 GB.
_DEVICE = {
    "core_count": 132,
    "fpus_per_core": 128,
    "clock_rate_ghz": 1.98,
    "threads_per_warp": 32,
    "threads_per_block_limit": 1024,
    "threads_per_core_limit": 2048,
    "block_dim_limit_x": 2**31 - 1,
    "block_dim_limit_y": 2**16 - 1,
    "block_dim_limit_z": 2**16 - 1,
    "registers_per_block_limit": 2**16,
    "registers_per_core_limit": 2**16,
    "shared_memory_per_block": 48 * 2**10,
    "shared_memory_per_block_optin": 227 * 2**10,
    "shared_memory_per_core": 228 * 2**10,
    "l2_cache_size": 50 * 2**20,
    "device_memory_size": 79 * 2**30,
    "memory_bandwidth": 3_352_320_000_000,
    "cuda_compute_capability": "{major: 9}",
}
_TARGET = (
    f"gpu_device_info {{{' '.join(f'{name}: {value}' for name, value in _DEVICE.items())}}} "
    'device_description_str: "NVIDIA H100 80GB HBM3" platform_name: "CUDA" '
    "runtime_version {major: 13} dnn_version_info {major: 9 minor: 7}"
)


def optimised_hlo(env: JaxEnv, workload: Workload) -> str:
    (device,) = topologies.get_topology_desc(platform="cuda", target_config=_TARGET, topology="1x1x1").devices
    rollout = jax.jit(env.rollout, in_shardings=jax.sharding.SingleDeviceSharding(device), donate_argnums=0)
    state, inputs = rollout_shapes(env, workload.batch, workload.rollout_steps)
    return rollout.lower(state, inputs, env.arguments).compile().as_text()
