"""A decommissioned switch's files. The key goes at once, and the state only after the rows that it lists."""

from contextlib import suppress

from ..config.paths import KEY_FILE, SETTINGS_FILE
from ..core.model.storage import Disk

MARK = "erasing"  # so that a restart finishes the job


class Erasure:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self.is_under_way = disk.read(MARK) is not None
        if self.is_under_way:
            with suppress(OSError):  # a power cut may have come at any point
                self.begin()

    def begin(self) -> None:
        """Raises OSError."""
        with suppress(OSError):  # a full disk must still lose its key
            self._disk.replace(MARK, b"")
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
