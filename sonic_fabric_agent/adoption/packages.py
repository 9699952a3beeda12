"""The packages that this switch can give a neighbour. They are files with no name, so a crash leaves none behind."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Lock, Timer
from typing import BinaryIO

from ..core.api.adoption import PART
from ..core.model.errors import Refused
from ..core.model.text import printable
from ..sonic.host import in_container

REPACK_TIMEOUT = 300
KEPT = 900.0
REPACK = "sonic-fabric-agent-repack"


class Package:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file

    @property
    def size(self) -> int:
        return os.fstat(self.file.fileno()).st_size

    def parts(self, start: int = 0) -> Iterator[bytes]:
        """Several adoptions read it at once."""
        return (os.pread(self.file.fileno(), PART, offset) for offset in range(start, self.size, PART))

    def digest(self) -> str:
        found = hashlib.sha256()
        for part in self.parts():
            found.update(part)
        return found.hexdigest()


class Packages:
    def __init__(self) -> None:
        self._kept: dict[str, Package] = {}  # by digest, and its own by none
        self._lock = Lock()
        self._timer: Timer | None = None

    def stage(self, digest: str, offset: int, data: bytes) -> int:
        with self._lock:
            self._keep_a_while()
            if digest not in self._kept:  # one at a time, so that they cannot fill the disk
                self._kept = {"": self._kept[""]} if "" in self._kept else {}
                self._kept[digest] = Package(TemporaryFile(buffering=0))  # noqa: SIM115
            package = self._kept[digest]
            if offset == package.size:
                package.file.write(data)
            return package.size

    def get(self, digest: str) -> Package:
        with self._lock:
            self._keep_a_while()
            if not digest and digest not in self._kept:
                self._kept[digest] = _own()
            if (package := self._kept.get(digest)) is None or (digest and package.digest() != digest):
                self._kept.pop(digest, None)
                raise Refused("The package has not reached this member whole. Run this again.")
            return package

    def _keep_a_while(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = Timer(KEPT, lambda: self._kept.clear())
        self._timer.daemon = True
        self._timer.start()


def _own() -> Package:
    if in_container():
        raise Refused("This member runs the extension, and has no package of its own. Give --package FILE.")
    program = shutil.which(REPACK) or f"/usr/libexec/{REPACK}"
    with TemporaryDirectory() as folder:
        command = ["timeout", "--verbose", str(REPACK_TIMEOUT), "nice", program, f"{folder}/own.deb"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise Refused(
                f"This member cannot pack its own agent: {printable(done.stderr.strip())}. Give --package FILE."
            )
        return Package(open(f"{folder}/own.deb", "rb"))
