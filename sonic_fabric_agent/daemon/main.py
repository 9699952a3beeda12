"""The sonic-fabric-agent command."""

import argparse
import asyncio
import fcntl
import logging
import os
import sys
from importlib.metadata import version
from pathlib import Path

from ..core.errors import BadInput, Refused
from ..wire.admin import SOCKET
from .files import read_keys, read_settings
from .folder import Folder
from .settings import FOLDER, KEY_FILE, SETTINGS_FILE
from .state import load_state

log = logging.getLogger(__name__)


def main() -> None:
    parser = argparse.ArgumentParser(prog="sonic-fabric-agent", description="Address this switch and keep its BGP up.")
    parser.add_argument("--folder", default=FOLDER, help="settings, key and state (default: %(default)s)")
    parser.add_argument("--socket", default=SOCKET, type=Path, help="for fabricctl (default: %(default)s)")
    parser.add_argument("--check", action="store_true", help=f"check {SETTINGS_FILE} and the key, and exit")
    parser.add_argument("--version", action="version", version=version("sonic-fabric-agent"))
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("pyroute2").setLevel(logging.WARNING)
    folder = Folder(options.folder)
    try:
        if options.check:
            _check(folder)
        else:
            _start(folder, options.socket)
    except (BadInput, Refused, OSError) as error:
        print(f"sonic-fabric-agent: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)


def _check(folder: Folder) -> None:
    settings = read_settings(folder.read(SETTINGS_FILE) or b"", str(folder.path / SETTINGS_FILE))
    keys = read_keys(folder.read(KEY_FILE), str(folder.path / KEY_FILE))
    role = f"a top spine, one of {settings.top_spine_count}" if settings.top_spine else "not a top spine"
    print(f"The files are sound. This switch is {role}, and has {'a' if keys else 'no'} fabric key.")


def _start(folder: Folder, socket: Path) -> None:
    try:
        read_settings(folder.read(SETTINGS_FILE) or b"", str(folder.path / SETTINGS_FILE))
    except BadInput as error:
        if load_state(folder)[0] is None:
            raise
        log.error("%s Going on with the last good settings.", error)  # a typo must not keep the rows from coming back
    folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        fcntl.flock(os.open(folder.path, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Refused(f"Another agent is running on {folder.path}.") from None
    key_file = folder.path / KEY_FILE
    if key_file.exists() and key_file.stat().st_mode & 0o077:
        key_file.chmod(0o600)
        log.warning("Others could read %s. Now only root can; consider `fabricctl key rotate`.", key_file)
    socket.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    asyncio.run(_serve(folder, socket))


async def _serve(folder: Folder, socket: Path) -> None:
    from .loop import Daemon  # --check and --help need no gRPC

    await Daemon(folder).run(socket)


if __name__ == "__main__":
    main()
