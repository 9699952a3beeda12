"""Log entries, as pysyncobj holds them in memory and as we store and send them.

The library looks only at a command's first byte. It would pickle the rest; we put plain bytes there instead.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ..core.allocator.raft import MAX_PAYLOAD
from ..wire.raft_pb2 import RaftBase, RaftEntry

PAYLOAD = b"\x00"
NO_OP = b"\x01"
ADD_VOTER = b"\x02+"
REMOVE_VOTER = b"\x02-"

MAX_VOTER_ID = 200


class Malformed(ValueError):
    """Bytes that no sound node could have written."""


class Entry(NamedTuple):
    command: bytes
    position: int  # Raft's index, from 1
    term: int


def is_voter_id(text: str) -> bool:
    return 0 < len(text) <= MAX_VOTER_ID and text.isprintable()


def voter_change(command: bytes) -> tuple[bytes, str] | None:
    """ADD_VOTER or REMOVE_VOTER and the voter, if the command is either."""
    kind = command[:2]
    return (kind, command[2:].decode()) if kind in (ADD_VOTER, REMOVE_VOTER) else None


def encode_entry(entry: Entry) -> RaftEntry:
    if change := voter_change(entry.command):
        kind, voter = change
        if kind == ADD_VOTER:
            return RaftEntry(term=entry.term, add_voter=voter)
        return RaftEntry(term=entry.term, remove_voter=voter)
    if entry.command == NO_OP:
        return RaftEntry(term=entry.term, no_op=True)
    return RaftEntry(term=entry.term, payload=entry.command[1:])


def decode_entries(entries: Iterable[RaftEntry], after_index: int, after_term: int, writer_term: int) -> list[Entry]:
    """Check and number the entries that follow a given one."""
    decoded = []
    for index, entry in enumerate(entries, after_index + 1):
        if not max(after_term, 1) <= entry.term <= writer_term:
            raise Malformed(f"the term of entry {index} is out of order")
        after_term = entry.term
        decoded.append(Entry(_command(entry), index, entry.term))
    return decoded


def _command(entry: RaftEntry) -> bytes:
    match entry.WhichOneof("kind"):
        case "payload" if len(entry.payload) <= MAX_PAYLOAD:
            return PAYLOAD + entry.payload
        case "no_op":
            return NO_OP
        case "add_voter" if is_voter_id(entry.add_voter):
            return ADD_VOTER + entry.add_voter.encode()
        case "remove_voter" if is_voter_id(entry.remove_voter):
            return REMOVE_VOTER + entry.remove_voter.encode()
    raise Malformed("an entry is neither a payload, a no-op nor a change of voters")


def checked_base(base: RaftBase) -> RaftBase:
    if base.index < 1 or not base.voters or not all(map(is_voter_id, base.voters)):
        raise Malformed("a base has no index, or no sound voters")
    return base
