"""The state file: a line with the format's version, a protobuf message, and a CRC-32 of both.

At level 1 it has format 1, which release 0.1 reads, and holds the ledger. Above that it has format 2, and the ledger
has a file of its own, which is written first.
"""

import logging
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ..core.api.events import Event
from ..core.model.entries import LedgerEntry
from ..core.model.errors import Refused, TooNew
from ..core.model.ledger import Ledger
from ..core.model.levels import Extensible
from ..core.model.local_state import LocalState
from ..core.model.storage import Disk
from ..sonic.ownership import Ownership
from ..wire.convert import Protobuf, decode, encode
from .ledger_file import LEDGER_FILE, LedgerFile

log = logging.getLogger(__name__)

STATE_FILE = "state"
VERSION = 2


@dataclass(frozen=True)
class State(Extensible):
    local_state: LocalState
    ownership: Ownership = field(default_factory=Ownership)
    settings: bytes = b""  # the last agent.toml that could be read, so that a typo cannot stop a restore
    commands: tuple[Event, ...] = ()


class StateFile:
    def __init__(self, disk: Disk) -> None:
        self.set_aside: str | None = None  # the name under which a damaged file was kept
        self._disk = disk
        self._ledger_file = LedgerFile(disk)
        self._written: tuple[int, State] | None = None
        self._saved: State | None = None  # with its ledger

    def load(self) -> State | None:
        """Raises Refused for a file of a later release, which is left as it is."""
        if (data := self._disk.read(STATE_FILE)) is None:
            return None
        try:
            version, state = self._written = parse_state(data)
        except ValueError as error:
            self._give_up(STATE_FILE, error)
            return None
        try:
            return state if version == 1 else _with_entries(state, self._ledger_file.load())
        except ValueError as error:
            self._give_up(LEDGER_FILE, error)
            return state

    def save(self, state: State) -> None:
        """Writes only what has changed."""
        if state is self._saved:
            return
        self._saved, whole, entries = None, state, state.local_state.entries
        # A lease whose ledger was lost is nothing that release 0.1 could go on from either.
        version = VERSION if (entries[-1].level > 1 if entries else state.local_state.lease) else 1
        if version > 1 and entries:
            self._ledger_file.save(entries)
            state = _with_entries(state, ())
        if (version, state) != self._written:
            self._written = None  # a write that fails may still have replaced the file
            content = b"sonic-fabric-agent state %d\n" % version + encode(state)
            self._disk.replace(STATE_FILE, content + zlib.crc32(content).to_bytes(4))
            self._written = version, state
        self._saved = whole

    def _give_up(self, name: str, error: ValueError) -> None:
        if isinstance(error, TooNew):
            raise Refused(
                f"The {name} file is from a later version: {error}. It is left untouched: install that version again."
            )
        self.set_aside = f"{name}.damaged"
        log.error("The %s file is damaged (%s). Keeping it as %s, and relearning it.", name, error, self.set_aside)
        with suppress(OSError):  # a disk that takes no copy takes no new file either, so the original stays
            self._disk.replace(self.set_aside, self._disk.read(name) or b"")


def _with_entries(state: State, entries: tuple[LedgerEntry, ...]) -> State:
    return replace(state, local_state=replace(state.local_state, entries=entries))


def parse_state(data: bytes) -> tuple[int, State]:
    """With its format. Raises ValueError."""
    content, checksum = data[:-4], data[-4:]
    header = re.match(rb"sonic-fabric-agent state ([0-9]{1,6})\n", content)
    if header is None or zlib.crc32(content).to_bytes(4) != checksum:
        raise ValueError("its checksum does not match")
    if (version := int(header[1])) > VERSION:
        raise TooNew(f"it has format {version}, and this agent reads up to {VERSION}")
    state = decode(State, content[header.end() :])
    if state.local_state.entries:
        Ledger(state.local_state.entries, Protobuf)
    return version, state
