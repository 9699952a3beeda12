"""The interface of a BGP manager: the daemon of SONiC's that turns CONFIG_DB into FRR's configuration."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence, Set
from typing import ClassVar, Protocol

from ..core.model.intent import Router
from .db.interface import Row, Tables, Write
from .effects import Effects, Wait
from .frr import BgpService
from .jobs import Submit
from .rows import RowId, RowProducer

WITHDRAWAL_LIMIT, RESET_LIMIT = 30.0, 10.0


class Supervisor(Protocol):
    """Keeps the running BGP in step with the rows."""

    trouble: str | None  # ends the sentence "The bgp service ..."
    next_check: float

    @property
    def has_news(self) -> bool: ...

    @property
    def is_down(self) -> bool:
        """Whether BGP is known to be stopped or restarting."""

    def written(self, writes: Sequence[Write], *, new_asn: bool) -> None:
        """`new_asn` says that the ASN which the switch now has was not on its disk before."""

    def suspect(self, now: float) -> None:
        """A session has gone, so look at BGP soon."""

    def keep(self, router: Router, now: float, may_restart: Callable[[], bool]) -> None:
        """Call this only while CONFIG_DB holds the router's rows."""


def withdrawal(effects: Effects, rows: Set[RowId] = frozenset()) -> Iterator[Wait]:
    """fpmsyncd removes nothing at a cold start, so a route that it has yet to withdraw would stay in the ASIC."""
    if effects.stale_addresses() or effects.stale_routes or effects.stale_blackholes():
        yield Wait("the old routes have left APPL_DB", rows, WITHDRAWAL_LIMIT)


def session_reset(effects: Effects, fabric_ports: Set[str]) -> Iterator[Wait]:
    """Neighbours end their sessions at a new ASN. A route that the new one rules out would otherwise stay for good."""
    if effects.has_learnt_routes(fabric_ports):
        yield Wait("the neighbours' routes have left APPL_DB", frozenset(), RESET_LIMIT, is_grace=True)


class BgpManager(RowProducer):
    """All that the agent knows of one manager's tables and habits."""

    state_tables: ClassVar[tuple[str, ...]]  # those of STATE_DB that it reads

    @abstractmethod
    def runs_on(self, metadata: Row) -> bool:
        """Whether a switch with this DEVICE_METADATA uses it."""

    @abstractmethod
    def established(self, tables: Tables) -> frozenset[str]:
        """The addresses of the peers whose sessions are up."""

    @abstractmethod
    def is_drained(self, config: Tables) -> bool: ...

    @abstractmethod
    def supervisor(self, service: BgpService, submit: Submit) -> Supervisor: ...
