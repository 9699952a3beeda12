"""Which agent a command talks to, and where the local files are."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..config.directory import StateDirectory
from ..config.loader import read_keys
from ..config.paths import KEY_FILE
from ..core.model.errors import Refused

if TYPE_CHECKING:
    from .client import Client


@dataclass(frozen=True)
class Target:
    socket: str
    folder: StateDirectory
    host: str | None
    key_file: Path | None

    def keys(self) -> tuple[bytes, ...]:
        path = self.key_file or self.folder.path / KEY_FILE
        if not path.exists():
            raise Refused(f"There is no fabric key in {path}.")
        return read_keys(path.read_bytes(), str(path))

    def connect(self) -> "Client":
        from .client import Client  # gRPC is slow to import, and its environment must be set first

        return Client.remote(self.host, self.keys()) if self.host else Client.local(self.socket)

    def local_folder(self) -> StateDirectory:
        if self.host:
            raise click.UsageError("This command works on local files; run it on the switch, without --host.")
        return self.folder
