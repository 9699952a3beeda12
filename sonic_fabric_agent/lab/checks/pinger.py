"""Counting lost pings while something is done to a lab."""

import threading
from contextlib import AbstractContextManager, suppress

from ..background import in_background
from ..lab import Lab
from .echo import echo


class Pinger:
    """Pings from every switch to every other's loopbacks, without pause and without retries."""

    def __init__(self, lab: Lab, switches: list[str]) -> None:
        self.sent = self.lost = 0
        self._pids = {name: pid for name, pid in lab.running().items() if name in switches}
        self._loopbacks = {name: lab.kernel(name).addresses["Loopback0"] for name in switches}

    def running(self) -> AbstractContextManager[None]:
        return in_background(self._run)

    def _run(self, stop: threading.Event) -> None:
        while not stop.wait(0.05):
            for source, pid in self._pids.items():
                for version in (4, 6):
                    others = (address for name, own in self._loopbacks.items() if name != source for address in own)
                    targets = [(str(address.ip), None) for address in others if address.version == version]
                    answers = [False] * len(targets)
                    with suppress(OSError):  # the source is off
                        answers = echo(pid, version, targets)
                    self.sent += len(answers)
                    self.lost += answers.count(False)
                    if stop.is_set():
                        return
