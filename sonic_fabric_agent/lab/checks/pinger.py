"""Counting lost pings while something is done to a lab."""

import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress

from ..background import in_background
from ..lab import Lab
from .echo import echo


class Pinger:
    """Pings from every switch's loopbacks to every other's, without pause and without retries.

    `more` gives other nodes to ping from, each with its targets.
    """

    def __init__(self, lab: Lab, switches: list[str], more: Mapping[str, list[str]] | None = None) -> None:
        self.sent = self.lost = 0
        self._pids = lab.running()
        loopbacks = {name: [each.ip for each in lab.kernel(name).addresses["Loopback0"]] for name in switches}
        # Under frrcfgd the kernel would send from a link's address, which a drain of the link's upper end withdraws.
        self._senders = {(name, each.version): str(each) for name in switches for each in loopbacks[name]}
        self._targets = {
            source: [str(address) for name in switches if name != source for address in loopbacks[name]]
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
                        answers = echo(self._pids[source], version, targets, self._senders.get((source, version)))
                    self.sent += len(answers)
                    self.lost += answers.count(False)
                    if stop.is_set():
                        return
