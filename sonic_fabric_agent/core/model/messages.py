"""What neighbours say to each other. `proto/peer.proto` mirrors these."""

from dataclasses import dataclass

from .ledger import LedgerEntry, LedgerPosition
from .records import SwitchRecord
from .types import ChassisId, PortName


@dataclass(frozen=True, slots=True)
class Hello:
    chassis_id: ChassisId
    boot: int
    name: str
    port: PortName


@dataclass(frozen=True, slots=True)
class Keepalive:
    table_hash: int
    subscribe: bool  # this stream is the sender's branch of the flooding tree


@dataclass(frozen=True, slots=True)
class Pull:
    """Asks for every record newer than these."""

    boots: tuple[int, ...]
    versions: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Update:
    records: tuple[SwitchRecord, ...]
    entries: tuple[LedgerEntry, ...]
    answers_pull: bool


@dataclass(frozen=True, slots=True)
class RaftPacket:
    group: str
    sender: str
    recipient: str
    message: bytes


@dataclass(frozen=True, slots=True)
class Call:
    id: int
    question: bytes  # bytes, so that a switch on the way need not be new enough to understand it


@dataclass(frozen=True, slots=True)
class Reply:
    id: int
    answer: bytes


@dataclass(frozen=True, slots=True)
class Packet:
    """Travels hop by hop along `path`, the boot ids from its source to its destination."""

    path: tuple[int, ...]
    payload: RaftPacket | Call | Reply | None  # None if it is of a kind that this version does not know


Body = Hello | Keepalive | Pull | Update | Packet


@dataclass(frozen=True, slots=True)
class PeerMessage:
    position: LedgerPosition | None  # the sender's ledger
    body: Body | None  # None if it is of a kind that this version does not know
