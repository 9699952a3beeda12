"""Watching a lab from a thread while something else is done to it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def in_background(work: Callable[[threading.Event], None]) -> Iterator[None]:
    """`work` runs until its event is set. If it fails, so does the block, or a dead watcher would report no harm."""
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        watching = thread.submit(work, stop)
        try:
            yield
        finally:
            stop.set()
        watching.result()
