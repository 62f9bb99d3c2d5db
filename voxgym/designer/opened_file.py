"""The one file that the designer may write."""

import hashlib
import threading
from pathlib import Path

from voxgym.worlds import EvoWorld
from voxgym.worlds.playable import holds_json, open_world


class ChangedOnDisk(ValueError):
    """Saving would replace content that the page has not seen."""


class OpenedFile:
    """A world file, which need not exist yet.

    Attributes:
        name: its path as the user typed it.
        path: its absolute path, which tells this file's drafts and pages from another's.
    """

    def __init__(self, name: str) -> None:
        self.name, self.path = name, Path(name).absolute()
        self._lock = threading.Lock()

    def version(self) -> str | None:
        """A digest of the file, or None if there is none."""
        return hashlib.sha256(self.path.read_bytes()).hexdigest() if self.path.is_file() else None

    def refuse_a_map(self) -> None:
        if self.path.is_file() and not holds_json(self.path.read_bytes(), self.name):
            raise ValueError(
                f"{self.name} is a map, which Save would replace with JSON; open a .json file and import it"
            )

    def load(self) -> EvoWorld | None:
        self.refuse_a_map()
        return open_world(self.name) if self.path.exists() else None

    def save(self, world: EvoWorld, replacing: str | None) -> str | None:
        """Writes the world over the version `replacing`, and returns the new version."""
        with self._lock:
            if self.version() not in (replacing, None):
                raise ChangedOnDisk(
                    f"{self.name} has changed on disk since this drawing was opened"
                    if replacing
                    else f"{self.name} has changed on disk, or could not be opened"
                )
            world.to_json(self.path, keep_metadata=True)
            return self.version()
