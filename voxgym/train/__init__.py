"""PPO, and the co-design of bodies and gaits. It needs the `train` extra."""

from voxgym.extras import needs_extra

with needs_extra("train"):
    import equinox  # noqa: F401
    import optax  # noqa: F401
    import tqdm  # noqa: F401
