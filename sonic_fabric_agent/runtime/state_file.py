"""The state file: a line with the format's version, a protobuf message, and a CRC-32 of both."""

import logging
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, field

from ..core.api.events import Event
from ..core.model.errors import Refused
from ..core.model.ledger import Ledger
from ..core.model.local_state import LocalState
from ..core.model.storage import Disk
from ..sonic.reconcile import Ownership
from ..wire.convert import decode, encode

log = logging.getLogger(__name__)

STATE_FILE = "state"
DAMAGED_FILE = "state.damaged"
VERSION = 1


@dataclass(frozen=True)
class State:
    local_state: LocalState
    ownership: Ownership = field(default_factory=Ownership)
    settings: bytes = b""  # the last agent.toml that could be read, so that a typo cannot stop a restore
    commands: tuple[Event, ...] = ()


def save_state(disk: Disk, state: State) -> None:
    content = b"sonic-fabric-agent state %d\n" % VERSION + encode(state)
    disk.replace(STATE_FILE, content + zlib.crc32(content).to_bytes(4))


def load_state(disk: Disk) -> tuple[State | None, bool]:
    """The stored state, if any, and whether a damaged file was set aside."""
    data = disk.read(STATE_FILE)
    if data is None:
        return None, False
    try:
        return _parse(data), False
    except ValueError as error:
        log.error("The state file is damaged (%s). Keeping it as %s and starting afresh.", error, DAMAGED_FILE)
        with suppress(OSError):  # a disk that takes no copy takes no new state either, so the original stays
            disk.replace(DAMAGED_FILE, data)
        return None, True


def _parse(data: bytes) -> State:
    content, checksum = data[:-4], data[-4:]
    header = re.match(rb"sonic-fabric-agent state ([0-9]{1,6})\n", content)
    if header is None or zlib.crc32(content).to_bytes(4) != checksum:
        raise ValueError("its checksum does not match")
    if int(header[1]) > VERSION:
        raise Refused(
            f"The state file has format {int(header[1])}, from a later version; this one reads up to {VERSION}. "
            "It is left untouched: install the later version again."
        )
    state = decode(State, content[header.end() :])
    if state.local_state.entries:
        Ledger(state.local_state.entries)
    return state
