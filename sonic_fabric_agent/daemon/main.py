"""The sonic-fabric-agent command."""

import argparse
import asyncio
import fcntl
import gc
import logging
import os
import sys
from functools import cache, partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from ..config.directory import StateDirectory
from ..config.environment import forbid_core_dumps, prepare_grpc
from ..config.loader import keys_in, settings_in
from ..config.paths import FOLDER, KEY_FILE, SETTINGS_FILE, SOCKET
from ..core.model.errors import BadInput, Refused
from ..runtime.state_file import StateFile
from ..sonic.db.connect import open_database
from .logs import start_logging
from .retry import keep_trying
from .systemd import Systemd

log = logging.getLogger(__name__)


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sonic-fabric-agent", description="Address this switch and keep its BGP up.")
    parser.add_argument("--folder", default=FOLDER, help="settings, key and state (default: %(default)s)")
    parser.add_argument("--socket", default=SOCKET, type=Path, help="for fabricctl (default: %(default)s)")
    parser.add_argument("--check", action="store_true", help=f"check {SETTINGS_FILE} and the key, and exit")
    parser.add_argument("--service", action="store_true", help="log to syslog, and wait for a mistake to be corrected")
    parser.add_argument("--version", action="version", version=version("sonic-fabric-agent"))
    return parser


def main() -> None:
    forbid_core_dumps()
    prepare_grpc()
    options = command_line().parse_args()
    start_logging(syslog=options.service)
    folder, systemd = StateDirectory(options.folder), Systemd()
    try:
        if options.check:
            return _check(folder)
        if options.service:
            keep_trying(partial(_prepare, folder), systemd)
        else:
            _prepare(folder)  # whoever typed the command can act on a refusal
        keep_trying(lambda: asyncio.run(_serve(folder, options.socket, systemd)), systemd)
    except (BadInput, Refused, OSError) as error:
        print(f"sonic-fabric-agent: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)


def _check(folder: StateDirectory) -> None:
    settings = settings_in(folder)
    keys = keys_in(folder)
    role = f"a top spine, one of {settings.top_spine_count}" if settings.top_spine else "not a top spine"
    print(f"The files are sound. This switch is {role}, and has {'a' if keys else 'no'} fabric key.")


def _prepare(folder: StateDirectory) -> None:
    """Check the folder, and hold it for as long as this process lives."""
    folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        settings_in(folder)
    except BadInput as error:
        if StateFile(folder).load() is None:
            raise
        log.error("%s Going on with the last good settings.", error)  # a typo must not keep the rows from coming back
    key_file = folder.path / KEY_FILE
    if key_file.exists() and key_file.stat().st_mode & 0o077:
        key_file.chmod(0o600)
        log.warning("Others could read %s. Now only root can; consider `fabricctl key rotate`.", key_file)
    lock = os.open(folder.path, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        raise Refused(f"Another agent is running on {folder.path}.") from None


@cache
def _load_libraries() -> None:
    """--check needs none of these. They are never freed, so they are exempt from garbage collection."""
    gc.disable()
    try:
        import_module(".loop", __package__)
        open_database().close()
    finally:
        gc.freeze()
        gc.enable()


async def _serve(folder: StateDirectory, socket: Path, systemd: Systemd) -> None:
    _load_libraries()
    from .loop import Daemon

    os.umask(0o022)  # or the admin's socket could be open to all for a moment
    socket.parent.mkdir(parents=True, exist_ok=True)
    if socket == Path(SOCKET):
        socket.parent.chmod(0o755)  # release 0.1 made it for root alone
    await Daemon(folder, systemd).run(socket)


if __name__ == "__main__":
    main()
