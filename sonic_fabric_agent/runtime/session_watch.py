"""Asking FRR about its sessions, as often as something depends on the answer."""

from collections.abc import Sequence, Set
from functools import partial
from math import inf

from ..core.model.intent import BgpSession
from ..sonic.jobs import Job
from ..sonic.sessions import Reports, read_sessions
from .platform import Platform

FAST_POLL, IDLE_POLL = 0.5, 5.0  # seconds between questions, where nothing else tells of sessions
FIRST_ANSWER = 2.0
DIAGNOSTIC_POLL = 10.0  # where it is asked only why a session is down, and what it has refused


class SessionWatch:
    def __init__(self, platform: Platform) -> None:
        self.reports: Reports = {}
        self.job = Job[Reports](platform.submit)
        self._service = platform.bgp
        self._sessions: Sequence[BgpSession] = ()
        self._missing: frozenset[str] = frozenset()
        self._since, self._first_by, self._took = -inf, inf, 0.0
        self._is_only_source = self._is_needed = False

    def await_first(self, now: float) -> bool:
        """Whether FRR's first answer is still to come. Until then, every session would seem to be down."""
        self._first_by = min(self._first_by, now + FIRST_ANSWER)
        self._is_needed |= now < self._first_by
        return now < self._first_by

    def want(
        self, sessions: Sequence[BgpSession], established: Set[str], is_only_source: bool, now: float, *, counts: bool
    ) -> None:
        """With `counts`, somebody wants to know how many prefixes each session has."""
        missing = frozenset(each.peer_address for each in sessions if not each.drained) - established
        was_needed, self._is_only_source = self._is_needed, is_only_source
        self._is_needed = is_only_source or counts or bool(missing) or any(session.policy for session in sessions)
        if (sessions, missing) != (self._sessions, self._missing):
            self._sessions, self._missing, self._since = sessions, missing, now
            self.job.by(now + self._pause(now))
        if self._is_needed and not was_needed:
            self.job.due = now + self._pause(now)

    def suspect(self, now: float) -> None:
        self._since = now
        self.job.by(now + self._pause(now))

    @property
    def wake_at(self) -> float:
        return self.job.wake_at if self._is_needed else inf

    def follow(self, now: float) -> bool:
        """Says whether the reports have changed."""
        before = self.reports
        if not (self._is_needed or self.job.has_news):
            self.reports = {}
        elif ended := self.job.poll(now, partial(read_sessions, self._service, self._sessions, before)):
            try:
                self.reports = ended.result()
            except OSError:  # a BGP that is down has a reason of its own
                self.reports = {}
            self._first_by, self._took = -inf, now - self.job.began
            self.job.by(now + self._pause(now))
        return self.reports != before

    def _pause(self, now: float) -> float:
        """Each question is a `docker exec`, so they grow rarer while nothing changes, and on a busy processor."""
        pause = min(max(FAST_POLL, (now - self._since) / 4, 4 * self._took), IDLE_POLL)
        return pause if self._is_only_source else DIAGNOSTIC_POLL
