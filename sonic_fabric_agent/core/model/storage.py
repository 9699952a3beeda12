"""What the core needs in order to store things, and leaves to others to provide."""

from typing import Protocol, TypeVar

T = TypeVar("T")


class Disk(Protocol):
    """Named files. A write is durable when it returns, and raises OSError when it fails."""

    def read(self, name: str) -> bytes | None:
        """The file's content, or None if it is absent."""

    def replace(self, name: str, data: bytes) -> None:
        """Write a whole file. A power cut leaves the old content or the new."""

    def append(self, name: str, data: bytes) -> None:
        """Extend a file. A power cut or an error may leave part of `data` behind."""

    def names(self) -> list[str]: ...

    def remove(self, name: str) -> None:
        """One that is absent is fine."""


class Codec(Protocol):
    """The model as bytes. `wire/convert.py` provides it."""

    def encode(self, value: object) -> bytes: ...

    def decode(self, cls: type[T], data: bytes) -> T:
        """Raises ValueError, or its subclass TooNew."""
