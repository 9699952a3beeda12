"""The agent's folder on a real disk."""

import os
from pathlib import Path


class StateDirectory:
    """Files that only root can read, synced before a write returns."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    def read(self, name: str) -> bytes | None:
        try:
            return (self.path / name).read_bytes()
        except FileNotFoundError:
            return None

    def replace(self, name: str, data: bytes) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self.path / f".{name}.new"
        try:
            draft.unlink(missing_ok=True)
            self._write(draft, os.O_EXCL, data)
            draft.replace(self.path / name)
        finally:
            draft.unlink(missing_ok=True)
        self._sync()

    def append(self, name: str, data: bytes) -> None:
        created = not (self.path / name).exists()
        self._write(self.path / name, os.O_APPEND, data)
        if created:
            self._sync()

    def names(self) -> list[str]:
        return [each.name for each in self.path.iterdir() if not each.is_dir()]

    def remove(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)
        self._sync()

    @staticmethod
    def _write(path: Path, flags: int, data: bytes) -> None:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | flags, 0o600), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def _sync(self) -> None:
        descriptor = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
