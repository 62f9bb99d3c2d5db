"""The world files that the registered ids start from."""

from importlib.resources import as_file, files

from voxgym.worlds.world import EvoWorld


def shipped_world(name: str) -> EvoWorld:
    """Loads a file of this folder by its name, without `.json`."""
    with as_file(files("voxgym.worlds") / f"{name}.json") as path:
        return EvoWorld.from_json(path)
