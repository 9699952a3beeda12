"""What the core needs in order to store things, and leaves to others to provide."""

from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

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


class Packed(Generic[T]):
    """A value that stays compressed until somebody needs it."""

    __slots__ = "_read", "data"

    def __init__(self, data: bytes, read: Callable[[bytes], T]) -> None:
        self.data, self._read = data, read

    def unpack(self) -> T:
        return self._read(self.data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Packed) and self.data == other.data

    def __hash__(self) -> int:
        return hash(self.data)


class Codec(Protocol):
    """The model as bytes. `wire/convert.py` provides it."""

    def encode(self, value: object) -> bytes: ...

    def pack(self, value: T) -> Packed[T]: ...

    def decode(self, cls: type[T], data: bytes) -> T:
        """Raises ValueError, or its subclass TooNew."""
