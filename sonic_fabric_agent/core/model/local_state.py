"""What a switch keeps on its disk."""

from dataclasses import dataclass

from .ledger import LedgerEntry
from .records import Ballot, Lease, Link
from .types import ChassisId, PortName


@dataclass(frozen=True)
class Released:
    """A port that is left alone until a breakout deletes it or changes its lanes."""

    port: PortName
    lanes: int


@dataclass(frozen=True)
class LocalState:
    """What a switch stores before it acts on it or tells anyone."""

    chassis_id: ChassisId
    mac: ChassisId  # of the hardware that it last ran on
    duplicate: bool = False
    once_top_spine: bool = False
    round: int = 0
    endorses: Ballot | None = None
    entries: tuple[LedgerEntry, ...] = ()
    lease: Lease | None = None
    links: tuple[Link, ...] = ()
    link_local: tuple[PortName, ...] = ()  # stays on once enabled: turning it off disturbs other ports
    released: tuple[Released, ...] = ()
