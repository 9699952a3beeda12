"""Live progress while a lab converges."""

import sys
import time

from ..core.model.text import printable
from .checks.convergence import Verdict

QUIET_SPELL = 15  # seconds with no progress, after which the first thing waited for is shown


class Ticker:
    """Prints a line whenever the counts change, so a log reads as well as a terminal does."""

    def __init__(self) -> None:
        self._began = self._printed = time.monotonic()
        self._summary = ""
        self._held: tuple[str, ...] = ()

    def say(self, text: str) -> None:
        self._printed = time.monotonic()
        print(f"{self._printed - self._began:6.1f} s  {text}", file=sys.stderr, flush=True)

    def converged(self) -> None:
        for line in self._held:
            self.say(printable(line, 500))
        self.say("converged, apart from what is held" if self._held else "converged")

    def __call__(self, verdict: Verdict) -> None:
        self._held = verdict.held
        if verdict.summary() != self._summary:
            self._summary = verdict.summary()
            self.say(self._summary)
        elif verdict.problems and time.monotonic() - self._printed > QUIET_SPELL:
            self.say(f"waiting: {verdict.explain().splitlines()[0].strip()}")
