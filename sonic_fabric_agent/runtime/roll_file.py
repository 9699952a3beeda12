"""The roll that this switch runs.

It is not in the ledger, since a roll must work at level 1, and while it has the allocator's voters switched off.
"""

import logging

from ..core.api.roll import Roll
from ..core.model.errors import Refused
from ..core.model.reasons import ReasonCode
from ..core.model.records import Reason
from ..core.model.storage import Disk
from ..wire.convert import decode, encode

log = logging.getLogger(__name__)

ROLL_FILE = "roll"
VERSION = 1
_FIRST_FIELD = bytes([1 << 3, VERSION])


class RollFile:
    def __init__(self, disk: Disk) -> None:
        self.roll: Roll | None = None
        self.heard: float | None = None  # from its client
        self.well_since: dict[str, float] = {}
        self._disk = disk
        self._is_too_new = False
        try:
            if data := disk.read(ROLL_FILE):
                self._is_too_new = data[:1] == _FIRST_FIELD[:1] and data[:2] > _FIRST_FIELD
                self.roll = None if self._is_too_new else decode(Roll, data)
        except (OSError, ValueError) as error:
            log.error("The %s file cannot be read (%s), so the next roll begins afresh.", ROLL_FILE, error)

    def save(self, roll: Roll | None) -> None:
        """Raises OSError, or Refused."""
        if self._is_too_new:
            raise Refused(
                f"This switch has a later release's {ROLL_FILE} file. Finish with that release, or remove the file."
            )
        if roll is None:
            self._disk.remove(ROLL_FILE)
        elif roll != self.roll:
            self._disk.replace(ROLL_FILE, encode(roll))
        self.roll = roll

    def forget(self) -> None:
        """Once the file has been erased."""
        self.roll, self._is_too_new = None, False

    def silence(self, now: float) -> int:
        """A client outlives a restart of this agent, and gets the time to call again."""
        self.heard = now if self.heard is None else self.heard
        return int(now - self.heard)

    @property
    def warning(self) -> Reason | None:
        if (roll := self.roll) is None:
            return None
        how = "is under way or was cut off" if roll.token else "has halted"
        return ReasonCode.ROLL_UNFINISHED(how=how, count=len(roll.left) + len(roll.batch))
