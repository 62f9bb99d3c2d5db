"""A cache for compiled programs, each of which holds megabytes and hundreds of the process's memory maps."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from weakref import WeakValueDictionary

MOST_RECENT = 16
"""A soft-body program takes under 1,000 memory maps, and Linux gives a process 65,530."""


class SharedCache[Value]:
    """Keeps the most recent values alive, and finds older ones for as long as something else holds them.

    So any number of envs can be played side by side with one compilation each, and any number in turn in
    bounded memory. A key must not refer to its value.
    """

    def __init__(self, make: Callable[..., Value], size: int = MOST_RECENT) -> None:
        self.size, self._make, self._lock = size, make, threading.RLock()
        self._alive: WeakValueDictionary[Hashable, Value] = WeakValueDictionary()
        self._recent: OrderedDict[int, Value] = OrderedDict()

    def find(self, *key: Hashable) -> Value | None:
        """The value, if it need not be made."""
        return self._alive.get(key)

    def __call__(self, *key: Hashable) -> Value:
        if (value := self.find(*key)) is None:
            value = self._alive[key] = self._make(*key)
        with self._lock:
            self._recent[id(value)] = value
            self._recent.move_to_end(id(value))
            while len(self._recent) > self.size:
                self._recent.popitem(last=False)
        return value
