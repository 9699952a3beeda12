"""Counting lost pings while something is done to a lab."""

import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress

from ..background import in_background
from ..lab import Lab
from .echo import echo


class Pinger:
    """Pings from every switch to every other's loopbacks, without pause and without retries.

    `more` gives other nodes to ping from, each with its targets.
    """

    def __init__(self, lab: Lab, switches: list[str], more: Mapping[str, list[str]] | None = None) -> None:
        self.sent = self.lost = 0
        self._pids = lab.running()
        loopbacks = {name: [str(each.ip) for each in lab.kernel(name).addresses["Loopback0"]] for name in switches}
        self._targets = {
            source: [address for name in switches if name != source for address in loopbacks[name]]
            for source in switches
        } | dict(more or {})

    def running(self) -> AbstractContextManager[None]:
        return in_background(self._run)

    def _run(self, stop: threading.Event) -> None:
        while not stop.wait(0.05):
            for source, addresses in self._targets.items():
                for version in (4, 6):
                    targets = [(address, None) for address in addresses if (":" in address) == (version == 6)]
                    answers = [False] * len(targets)
                    with suppress(OSError):  # the source is off
                        answers = echo(self._pids[source], version, targets)
                    self.sent += len(answers)
                    self.lost += answers.count(False)
                    if stop.is_set():
                        return
