"""A token bucket."""

import time
from collections.abc import Callable


class TokenBucket:
    def __init__(self, per_second: float, burst: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second, self._burst, self._clock = per_second, burst, clock
        self._left, self._counted = burst, clock()

    def spend(self, amount: float) -> float:
        """Go into debt if need be, and return the seconds until it is paid off."""
        self._refill()
        self._left -= amount
        return max(0.0, -self._left / self._per_second)

    def allows_one(self) -> bool:
        """Spend one only if it is there."""
        self._refill()
        return self._left >= 1 and not self.spend(1)

    def _refill(self) -> None:
        now = self._clock()
        self._left = min(self._burst, self._left + (now - self._counted) * self._per_second)
        self._counted = now
