"""The interface of a BGP manager: the daemon of SONiC's that turns CONFIG_DB into FRR's configuration."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import ClassVar, Protocol

from ..core.model.intent import Router
from .db.interface import Row, Tables, Write
from .frr import BgpService
from .rows import RowProducer

Submit = Callable[[Callable[[], str | None]], "Future[str | None]"]  # runs a blocking call elsewhere, and wakes us


class Supervisor(Protocol):
    """Keeps the running BGP in step with the rows."""

    trouble: str | None  # ends the sentence "The bgp service ..."
    next_check: float

    @property
    def has_news(self) -> bool: ...

    def written(self, writes: Sequence[Write], *, new_asn: bool) -> None:
        """`new_asn` says that the ASN which the switch now has was not on its disk before."""

    def keep(self, router: Router, now: float) -> None:
        """Call this only while CONFIG_DB holds the router's rows."""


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
