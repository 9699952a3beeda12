"""Which agent a command talks to, and where the local files are."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..config.directory import StateDirectory
from ..config.loader import read_keys
from ..config.paths import KEY_FILE
from ..core.model.errors import BadInput, Refused
from .files import read_pem

if TYPE_CHECKING:
    from .client import Client


@dataclass(frozen=True)
class Target:
    socket: str
    folder: StateDirectory
    host: str | None
    key_file: Path | None
    credential: Path | None = None

    def keys(self) -> tuple[bytes, ...]:
        path = self.key_file or self.folder.path / KEY_FILE
        if not path.exists():
            raise Refused(f"There is no fabric key in {path}.")
        return read_keys(path.read_bytes(), str(path))

    def connect(self) -> "Client":
        from .client import Client  # gRPC is slow to import, and its environment must be set first

        if self.credential and self.host:
            return Client.as_operator(self.host, *_read_credential(self.credential))
        return Client.remote(self.host, self.keys()) if self.host else Client.local(self.socket)

    def local_folder(self) -> StateDirectory:
        if self.host:
            raise click.UsageError("This command works on local files; run it on the switch, without --host.")
        return self.folder


def _read_credential(path: Path) -> tuple[bytes, bytes, bytes]:
    from ..config.credentials import authority_in, certificate_in, private_key_in

    own, beside = read_pem(path), path.with_suffix(".ca")
    private_key = private_key_in(own, str(path))
    if not beside.exists():
        raise BadInput(f"There is no {beside}. `fabricctl operator add` writes it, and `operator authority` prints it.")
    return authority_in(read_pem(beside), str(beside)), private_key, certificate_in(own, str(path))[1]
