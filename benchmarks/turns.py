"""Lets several workers compile at once, and then times them one by one on an idle machine."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


class Turns:
    """Shared by `count` threads, each of which enters `place` once."""

    def __init__(self, count: int) -> None:
        self._all_ready, self._turn = threading.Barrier(count), threading.Lock()

    @contextmanager
    def place(self) -> Iterator[Callable[[], None]]:
        """Gives a function that waits for this thread's turn, which lasts until the context ends."""
        with ExitStack() as held:
            has_waited = False

            def wait_for_turn() -> None:
                nonlocal has_waited
                self._all_ready.wait()
                has_waited = True
                held.enter_context(self._turn)

            try:
                yield wait_for_turn
            finally:
                if not has_waited:  # The others must not wait for a worker that failed or had no task.
                    self._all_ready.wait()
