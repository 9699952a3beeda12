"""Which agent a command talks to, and where the local files are."""

from dataclasses import dataclass
from pathlib import Path

import click

from ..core.errors import Refused
from ..daemon.files import read_keys
from ..daemon.folder import Folder
from ..daemon.settings import KEY_FILE
from .client import Client


@dataclass(frozen=True)
class Target:
    socket: str
    folder: Folder
    host: str | None
    key_file: Path | None

    def keys(self) -> tuple[bytes, ...]:
        path = self.key_file or self.folder.path / KEY_FILE
        if not path.exists():
            raise Refused(f"There is no fabric key in {path}.")
        return read_keys(path.read_bytes(), str(path))

    def connect(self) -> Client:
        return Client.remote(self.host, self.keys()) if self.host else Client.local(self.socket)

    def local_folder(self) -> Folder:
        if self.host:
            raise click.UsageError("This command works on local files; run it on the switch, without --host.")
        return self.folder
