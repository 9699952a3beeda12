"""Trying again inside the process. SONiC allows a service three starts in 20 minutes, so exiting is no way to retry."""

import logging
import signal
import sys
import time
from collections.abc import Callable

from ..core.model.errors import BadInput, Refused
from .systemd import Systemd

log = logging.getLogger(__name__)

FIRST_PAUSE = 1.0
LONGEST_PAUSE = 16.0  # well within the unit's WatchdogSec
FORGIVEN_AFTER = 60.0


def keep_trying(work: Callable[[], None], systemd: Systemd) -> None:
    """Until `work` returns, or a signal ends the process. A failure that repeats is logged once."""
    pause, last_trouble = FIRST_PAUSE, None
    _exit_on_signals()
    while True:
        began = time.monotonic()
        try:
            return work()
        except Exception as error:
            _exit_on_signals()  # an event loop takes its handlers with it
            if time.monotonic() - began >= FORGIVEN_AFTER:
                pause, last_trouble = FIRST_PAUSE, None
            expected = isinstance(error, BadInput | Refused)
            trouble = str(error) if expected else f"Failed with {type(error).__name__}: {error}."
            if trouble != last_trouble:
                log.error("%s Trying again until it works.", trouble, exc_info=not expected)
            last_trouble = trouble
        systemd.ready(trouble)  # BGP must not wait for an agent that cannot run
        systemd.alive()
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE)


def _exit_on_signals() -> None:
    """A container's first process ignores the signals that it has no handler for."""
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
