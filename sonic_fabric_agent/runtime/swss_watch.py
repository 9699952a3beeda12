"""Watching swss, for as long as a port's new setting may end it."""

import logging
from math import inf

from ..core.model.observation import Swss
from ..sonic.asic import port_settings
from ..sonic.db.interface import DatabaseDown
from ..sonic.jobs import Job
from .platform import Platform

log = logging.getLogger(__name__)

POLL = 1.0


class SwssWatch:
    def __init__(self, platform: Platform) -> None:
        self.seen: Swss | None = None
        self._platform = platform
        self._job = Job[Swss](platform.submit)
        self._is_wanted = False
        self._has_failed = False

    @property
    def next_look(self) -> float:
        return self._job.wake_at if self._is_wanted else inf

    def follow(self, wanted: bool, now: float) -> bool:
        """Says whether `seen` has changed. Unless it is wanted it is None, so that nobody trusts an old answer."""
        before = self.seen
        if wanted and not self._is_wanted:
            self._job.by(now)
        if (wanted or self._job.has_news) and (ended := self._job.poll(now, self._look)):
            self._job.by(now + POLL)
            try:
                self.seen, self._has_failed = ended.result(), False
            except (OSError, DatabaseDown) as error:
                if not self._has_failed:
                    log.error("No port's setting changes while swss cannot be watched: %s", error)
                self.seen, self._has_failed = None, True
        self._is_wanted, self.seen = wanted, self.seen if wanted else None
        return wanted and self.seen != before

    def _look(self) -> Swss:
        programmed = port_settings(self._platform.database)  # first, so that it cannot be that of a later run
        return Swss(self._platform.swss_run(), programmed)
