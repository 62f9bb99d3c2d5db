"""PPO, and the co-design of bodies and gaits. It needs the `train` extra."""

from importlib.util import find_spec

from voxgym.extras import needs_extra

with needs_extra("train"):
    import equinox  # noqa: F401
    import flatbuffers  # noqa: F401
    import optax  # noqa: F401
    import tqdm  # noqa: F401

    # Only the end of a run needs it, so its slow import waits until then.
    if find_spec("matplotlib") is None:
        raise ModuleNotFoundError(name="matplotlib")
