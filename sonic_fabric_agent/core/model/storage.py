"""The agent's folder, as the daemon and the simulator each provide it."""

from typing import Protocol


class Disk(Protocol):
    """Named files. A write is durable when it returns, and raises OSError when it fails."""

    def read(self, name: str) -> bytes | None:
        """The file's content, or None if it is absent."""

    def replace(self, name: str, data: bytes) -> None:
        """Write a whole file. A power cut leaves the old content or the new."""

    def append(self, name: str, data: bytes) -> None:
        """Extend a file. A power cut or an error may leave part of `data` behind."""
