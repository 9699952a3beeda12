"""Blocking calls that run beside the agent's loop."""

from collections.abc import Callable
from concurrent.futures import Future
from math import inf
from typing import Generic, Protocol, TypeVar

T = TypeVar("T")


class Submit(Protocol):
    def __call__(self, work: Callable[[], T]) -> "Future[T]":
        """Runs it elsewhere, and wakes the agent when it has ended."""


class Job(Generic[T]):
    """A call that is made again and again, but never twice at once."""

    def __init__(self, submit: Submit) -> None:
        self.due = self.began = -inf
        self._submit = submit
        self._running: Future[T] | None = None

    @property
    def has_news(self) -> bool:
        return self._running is not None and self._running.done()

    def poll(self, now: float, work: Callable[[], T]) -> "Future[T] | None":
        """Starts it if it is due, and returns it once it has ended. It is not due again until the caller says so."""
        if self._running is None and now >= self.due:
            self.due, self.began, self._running = inf, now, self._submit(work)
        if not self.has_news:
            return None
        ended, self._running = self._running, None
        return ended

    def by(self, moment: float) -> None:
        self.due = min(self.due, moment)

    @property
    def wake_at(self) -> float:
        return inf if self._running else self.due
