"""The two files that an operator writes, followed while the agent runs."""

import logging

from ..core.model.config import LocalConfig
from ..core.model.errors import BadInput
from ..core.model.levels import level_of
from ..core.model.storage import Disk
from ..core.model.text import decode_file
from .directory import StateDirectory
from .keys import parse_keys
from .parsers import parse_known_settings, parse_settings
from .paths import KEY_FILE, SETTINGS_FILE

log = logging.getLogger(__name__)


def read_settings(data: bytes, name: str = SETTINGS_FILE) -> LocalConfig:
    return parse_settings(decode_file(data, name), name)


def read_keys(data: bytes | None, name: str = KEY_FILE) -> tuple[bytes, ...]:
    return () if data is None else parse_keys(decode_file(data, name), name)


def settings_in(folder: StateDirectory) -> LocalConfig:
    return read_settings(folder.read(SETTINGS_FILE) or b"", str(folder.path / SETTINGS_FILE))


def keys_in(folder: StateDirectory) -> tuple[bytes, ...]:
    return read_keys(folder.read(KEY_FILE), str(folder.path / KEY_FILE))


class OperatorFiles:
    """A file with a mistake in it changes nothing: its last good content stands."""

    def __init__(self, disk: Disk, last_good_settings: bytes, level: int | None) -> None:
        self.settings_data = last_good_settings
        self.settings = parse_known_settings(decode_file(last_good_settings, SETTINGS_FILE))
        self.keys: tuple[bytes, ...] = ()
        self.errors: dict[str, str] = {}
        self._disk = disk
        self._level = level
        self._seen: dict[str, bytes | None] = {}
        self.reload()

    def follow_level(self, level: int | None) -> None:
        """The fabric's. A setting above it counts as a mistake, since an older release could not start from it."""
        if level != self._level:
            self._level = level
            self._seen.pop(SETTINGS_FILE, None)

    def reload(self) -> bool:
        """Say whether either file has changed."""
        return any([self._reload(SETTINGS_FILE), self._reload(KEY_FILE)])

    def _reload(self, name: str) -> bool:
        try:
            data = self._disk.read(name)
            if name in self._seen and data == self._seen[name]:
                return False
            self._seen[name] = data
            if name == KEY_FILE:
                self.keys = read_keys(data)
            else:
                settings = read_settings(data or b"")
                if self._level and level_of(settings) > self._level:
                    fix = "Remove it, or run `fabricctl upgrade finalize`."
                    raise BadInput(f"{name}: a setting needs the fabric at level {level_of(settings)}. {fix}")
                self.settings, self.settings_data = settings, data or b""
            self.errors.pop(name, None)
        except (BadInput, OSError) as error:
            if isinstance(error, OSError):  # the same bytes may be read next time, and must clear the error
                self._seen.pop(name, None)
            if self.errors.get(name) == str(error):
                return False
            self.errors[name] = str(error)
        return True
