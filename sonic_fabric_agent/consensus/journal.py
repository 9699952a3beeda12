"""The node's one file: who it is, and all that it has promised under that name."""

import logging
import random

from google.protobuf.message import DecodeError

from ..core.model.errors import Refused, TooNew
from ..core.model.storage import Disk
from ..wire import framing
from ..wire.raft_pb2 import JournalIdentity, JournalJoin, JournalRecord
from .entries import Malformed, checked_base
from .log import Log

FILE = "raft.journal"
DAMAGED_FILE = "raft.journal.damaged"
MAGIC = b"SFA-RAFT"
FORMAT = 2  # only a compacted journal needs it, so that release 0.1 can still read any other
COMPACT_AFTER = 64 << 10  # bytes

logger = logging.getLogger(__name__)


def new_incarnation(rng: random.Random) -> str:
    """Rule 8: a node that has forgotten its promises must not answer to its old name."""
    return f"{rng.getrandbits(64):016x}"


class Journal:
    def __init__(self, chassis_id: str, disk: Disk, rng: random.Random) -> None:
        self._disk = disk
        self._rng = rng
        self._damaged: bytes | None = None  # still to be set aside
        data = disk.read(FILE)
        try:
            self._load(chassis_id, data)
        except TooNew as newer:
            fix = "Upgrade the agent, or move the file away to rejoin as a new voter."
            raise Refused(f"{FILE} is from a later version: {newer}. {fix}") from None
        except (ValueError, DecodeError) as problem:
            self._damaged = data
            self.renew(chassis_id)
            level = logging.INFO if data is None else logging.WARNING
            logger.log(level, "Starting a new %s as %s, because %s.", FILE, self.voter_id, problem)

    def _begin(self, identity: JournalIdentity, content: bytes) -> None:
        self.voter_id = f"{identity.chassis_id}/{identity.incarnation}"
        self.group: str | None = None
        self.log: Log | None = None
        self.size = 0  # of all that was ever synced under this voter id
        self._identity = identity
        self._compacted_size = 0
        self._logs: dict[str, Log] = {}
        self._content = bytearray(content)
        # After a failed fsync the kernel can serve bytes that never reached the disk, even to the next process.
        # So we trust, and append to, only a file that this process wrote whole and has had no error on since.
        self._file_is_sound = False

    @property
    def is_overgrown(self) -> bool:
        return len(self._content) > COMPACT_AFTER + self._compacted_size

    def renew(self, chassis_id: str) -> None:
        identity = JournalIdentity(chassis_id=chassis_id, incarnation=new_incarnation(self._rng))
        self._begin(identity, framing.header(MAGIC, 1))
        self._record(JournalRecord(identity=identity))

    def join(self, group: str, founder: str) -> None:
        self._record(JournalRecord(join=JournalJoin(group=group, founder=founder)))
        self._enter(group, founder)

    def sync(self) -> None:
        """Rule 1: return only when everything that the node knows is durable."""
        if any(log.rebased for log in self._logs.values()):
            self._start_afresh()
        elif self.log and (change := self.log.take_change()):
            self._record(JournalRecord(change=change))
        earlier = self._identity.earlier_size
        if self.size == earlier + len(self._content) and (self._file_is_sound or self.log is None):
            return
        can_append, self._file_is_sound = self._file_is_sound, False
        if can_append:
            self._disk.append(FILE, bytes(self._content[self.size - earlier :]))
        else:
            self._rewrite()
        self._file_is_sound = True
        self.size = earlier + len(self._content)

    def _start_afresh(self) -> None:
        """Record only what each log holds now, the current one last."""
        self._identity.earlier_size += len(self._content)
        self._content, self._file_is_sound = bytearray(framing.header(MAGIC, FORMAT)), False
        self._record(JournalRecord(identity=self._identity))
        for group, log in sorted(self._logs.items(), key=lambda item: item[1] is self.log):
            base, change = log.take_whole()
            self._record(JournalRecord(join=JournalJoin(group=group, founder=log.founder)))
            self._record(JournalRecord(base=base))
            self._record(JournalRecord(change=change))
        self._compacted_size = len(self._content)

    def _rewrite(self) -> None:
        if self._damaged is not None:
            self._disk.replace(DAMAGED_FILE, self._damaged)
            self._damaged = None
        self._disk.replace(FILE, bytes(self._content))

    def _enter(self, group: str, founder: str) -> None:
        # The voter id outlives a change of group, so a group that it returns to must find its promises kept.
        self.group = group
        self.log = self._logs.setdefault(group, Log(founder))

    def _record(self, record: JournalRecord) -> None:
        self._content += framing.frame(record.SerializeToString())

    def _load(self, chassis_id: str, data: bytes | None) -> None:
        if not data:
            raise Malformed("there is none" if data is None else "the old one is empty")
        bodies, end = framing.split(data, MAGIC, FORMAT)
        records = map(JournalRecord.FromString, bodies)
        identity = next(records, JournalRecord()).identity
        if not identity.incarnation:
            raise Malformed("the old one names no voter")
        if identity.chassis_id != chassis_id:
            raise Malformed(f"the old one belongs to chassis {identity.chassis_id}")
        self._begin(identity, data[:end])
        for record in records:
            if record.HasField("join"):
                self._enter(record.join.group, record.join.founder)
            elif record.HasField("change") and self.log:
                self.log.replay(record.change)
            elif record.HasField("base") and self.log:
                self.log.rebase(checked_base(record.base))
                self.log.rebased = False
            else:
                raise Malformed("a record is out of place")
        self.size = identity.earlier_size + end
