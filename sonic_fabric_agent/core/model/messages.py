"""What neighbours say to each other. `proto/peer.proto` mirrors these."""

from dataclasses import dataclass

from .entries import LedgerEntry, LedgerPosition
from .records import SwitchRecord
from .types import ChassisId, PortName


@dataclass(frozen=True, slots=True)
class Hello:
    chassis_id: ChassisId
    boot: int
    name: str
    port: PortName
    level: int = 1  # the highest feature level that the sender supports


@dataclass(frozen=True, slots=True)
class Keepalive:
    table_hash: int
    subscribe: bool  # this stream is the sender's branch of the flooding tree
    removed: bool = False  # the recipient was removed from the fabric, as of the sender's position


@dataclass(frozen=True, slots=True)
class Pull:
    """Asks for every record newer than these."""

    boots: tuple[int, ...]
    versions: tuple[int, ...]
    start: int = 0  # the lowest boot id to answer with


@dataclass(frozen=True, slots=True)
class Update:
    records: tuple[SwitchRecord, ...]
    entries: tuple[LedgerEntry, ...]
    answers_pull: bool  # in full
    resume_at: int | None = None  # on part of an answer: the `start` of the pull that fetches the rest


@dataclass(frozen=True, slots=True)
class RaftPacket:
    group: str
    sender: str
    recipient: str
    message: bytes


@dataclass(frozen=True, slots=True)
class Call:
    id: int
    request: bytes  # bytes, so that a switch on the way need not be new enough to understand it


@dataclass(frozen=True, slots=True)
class Reply:
    id: int
    response: bytes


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
