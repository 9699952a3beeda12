"""Holding writes and BGP restarts back until what they depend on has taken effect, but never for ever."""

import logging
from collections.abc import Iterable
from functools import partial

from ..core.decision.cycle import Cycle
from ..core.model.text import some
from ..sonic.effects import Wait
from .event_log import EventLog
from .platform import Platform

POLL = 0.2


def outstanding(waits: Iterable[Wait], cycle: Cycle, platform: Platform, events: EventLog) -> list[Wait]:
    """Those that have not reached their limit. The next cycle looks again."""
    pending, given_up = [], []
    for wait in waits:
        if wait.flush and wait.until not in cycle.earlier_timers:
            platform.submit(partial(platform.kernel.flush_neighbours, wait.flush))
        if not cycle.lasted(wait.until, wait.limit):
            pending.append(wait)
        elif not wait.is_grace:
            given_up.append(wait.until)
    if given_up:
        events.add(f"Went on after waiting in vain until {some(given_up, 3)}", logging.WARNING)
    if pending:
        cycle.passed(cycle.now + POLL)
    return pending
