"""A decommissioned switch's files. The key goes first, and the state last, since it tells which rows are ours."""

from contextlib import suppress

from ..config.paths import KEY_FILE, SETTINGS_FILE
from ..core.model.storage import Disk

MARK = "erasing"  # so that a restart finishes the job


class Erasure:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self.is_under_way = disk.read(MARK) is not None

    def begin(self) -> None:
        """Raises OSError."""
        self._disk.remove(KEY_FILE)
        self._disk.replace(SETTINGS_FILE, b"unconfigured = true\n")
        self._disk.replace(MARK, b"")
        self.is_under_way = True

    def finish(self) -> bool:
        """Once the rows are gone. Says whether all the files are."""
        with suppress(OSError):
            for name in sorted(self._disk.names(), key=lambda name: name == MARK):
                self._disk.remove(name)
            self.is_under_way = False
        return not self.is_under_way
