"""A disk in memory that can fill up, turn read-only or lose power."""

import errno
import os
import random
from functools import lru_cache


class PowerCut(BaseException):
    """Not an Exception, because no handler gets to run when the power goes."""


@lru_cache(maxsize=256)
def _one_copy(data: bytes) -> bytes:
    """Thousands of switches store the same ledger."""
    return data


class MemoryDisk:
    def __init__(self, files: dict[str, bytes] | None = None) -> None:
        self.files = dict(files or {})
        self.full = False
        self.read_only = False
        self.writes = 0  # attempts, whether or not they succeed
        self._cut: random.Random | None = None

    def cut_power_during_next_write(self, rng: random.Random) -> None:
        self._cut = rng

    def keep_power(self) -> None:
        self._cut = None

    def read(self, name: str) -> bytes | None:
        return self.files.get(name)

    def replace(self, name: str, data: bytes) -> None:
        cut = self._begin_write()
        if not self.full and (cut is None or cut.random() < 0.5):
            self.files[name] = _one_copy(data)
        self._end_write(name, cut)

    def append(self, name: str, data: bytes) -> None:
        cut = self._begin_write()
        if self.full:
            data = data[: len(data) // 2]
        if cut:
            data = data[: cut.randint(0, len(data))]
        self.files[name] = _one_copy(self.files.get(name, b"") + data)
        self._end_write(name, cut)

    def names(self) -> list[str]:
        return list(self.files)

    def remove(self, name: str) -> None:
        cut = self._begin_write()
        self.files.pop(name, None)
        if cut:
            raise PowerCut(name)

    def _begin_write(self) -> random.Random | None:
        self.writes += 1
        if self.read_only:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        cut, self._cut = self._cut, None
        return cut

    def _end_write(self, name: str, cut: random.Random | None) -> None:
        if cut:
            raise PowerCut(name)
        if self.full:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), name)
