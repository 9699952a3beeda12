"""The ledger's own file, to which an entry is appended. Only a snapshot or a new epoch rewrites it."""

from ..core.model.entries import LedgerEntry
from ..core.model.ledger import Ledger
from ..core.model.storage import Disk
from ..wire import framing
from ..wire.convert import Protobuf, decode, encode

LEDGER_FILE = "ledger"
MAGIC = b"SFA-LEDG"
FORMAT = 1


class LedgerFile:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._stored: tuple[LedgerEntry, ...] = ()  # what the file is known to hold, with nothing after it

    def load(self) -> tuple[LedgerEntry, ...]:
        """Raises TooNew, or ValueError if it is damaged or missing."""
        data = self._disk.read(LEDGER_FILE) or b""
        records, end = framing.split(data, MAGIC, FORMAT)
        if not records:
            raise ValueError("it has no entry")
        entries = tuple(decode(LedgerEntry, record) for record in records)
        Ledger(entries, Protobuf)
        self._stored = entries if end == len(data) else ()
        return entries

    def save(self, entries: tuple[LedgerEntry, ...]) -> None:
        stored, self._stored = self._stored, ()  # a failed write may leave part of a record behind
        if not stored or entries[: len(stored)] != stored:
            self._disk.replace(LEDGER_FILE, framing.header(MAGIC, FORMAT) + _framed(entries))
        elif len(entries) > len(stored):
            self._disk.append(LEDGER_FILE, _framed(entries[len(stored) :]))
        self._stored = entries


def _framed(entries: tuple[LedgerEntry, ...]) -> bytes:
    return b"".join(framing.frame(encode(entry)) for entry in entries)
