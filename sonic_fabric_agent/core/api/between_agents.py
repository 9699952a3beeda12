"""What agents ask of each other on an operator's behalf. Fields are numbered in order, so add a new one last."""

from dataclasses import dataclass, field

from ..model.levels import since
from ..model.records import Configuration, LongOperation
from ..model.settings import Settings
from ..model.site import Site
from ..model.types import Counter
from .requests import (
    AddEdge,
    Admit,
    Backup,
    ChangeSettings,
    Command,
    Diff,
    Drain,
    Events,
    ExcludePort,
    Explain,
    Explanation,
    Forget,
    GetDiff,
    GetEvents,
    IncludePort,
    Join,
    Pause,
    Pin,
    Purge,
    ReleasePort,
    Remove,
    RemoveEdge,
    Replace,
    Report,
    Resume,
    RowChange,
    Unconfigure,
    Undrain,
)


@dataclass(frozen=True)
class GetConfiguration:
    pass


@dataclass(frozen=True)
class PreviewSite:
    site: Site
    settings: Settings | None = None  # if they change too


@dataclass(frozen=True)
class Unsupported:
    """A declared value that the switch does not report as supported on that port."""

    port: str
    field: str
    value: str
    supported: tuple[str, ...]


@dataclass(frozen=True)
class SitePreview:
    changes: tuple[RowChange, ...]
    unsupported: tuple[Unsupported, ...]


@dataclass(frozen=True)
class HandOver(Command):
    """Take out of agent.toml the edges and exclusions that this revision of the site has too."""

    revision: Counter


@dataclass(frozen=True)
class Absorb(Command):
    """Take another fabric's switches into the one that is asked."""

    fabric: Backup


@dataclass(frozen=True)
class SetKeys:
    """One phase of a key rotation: trust a key, then also present it, then trust no other."""

    key: bytes = field(repr=False)
    present: bool = False
    alone: bool = False
    token: int = since(2, 0)  # that of the ledger's long operation, if the rotation is one


@dataclass(frozen=True)
class SetLongOperation(Command):
    operation: LongOperation | None
    revision: Counter  # that it was last seen with


@dataclass(frozen=True)
class PassErase:
    """To a neighbour of a removed switch."""

    chassis_id: str


@dataclass(frozen=True)
class Erase:
    pass


@dataclass(frozen=True)
class AutoDrain(Command):
    """A switch asks this of itself."""

    port: str
    force: bool = False


@dataclass(frozen=True)
class GetClaim:
    pass


@dataclass(frozen=True)
class Claim:
    """Whether a switch is giving a command that may take a path away, and how far its last one has got."""

    command: str | None
    version: Counter  # of its record
    group: str | None
    ledger_length: Counter


@dataclass(frozen=True)
class GetSessionCounts:
    pass


@dataclass(frozen=True)
class SessionCount:
    peer: str
    received: int  # prefixes
    sent: int


@dataclass(frozen=True)
class SessionCounts:
    sessions: tuple[SessionCount, ...]


@dataclass(frozen=True)
class GetRefusals:
    """What a switch takes from its servers and edges now, and would refuse if it filtered them."""


@dataclass(frozen=True)
class Refusals:
    lines: tuple[str, ...]


# What release 0.1 passes between agents. These lists are closed: any later request goes by its name.
Level1Request = (
    (Join | ChangeSettings | Replace | Remove | Admit | Purge | Pin)
    | (Drain | Undrain | Pause | Resume | Unconfigure)
    | (ExcludePort | IncludePort | ReleasePort | Forget | AddEdge | RemoveEdge)
    | (Explain | GetDiff | GetEvents | GetConfiguration | Absorb | SetKeys)
)
Level1Result = Report | Configuration | Explanation | Diff | Events


@dataclass(frozen=True)
class RelayedRequest:
    request: Level1Request | None
    name: str = ""
    body: bytes = b""


@dataclass(frozen=True)
class RelayedResponse:
    result: Level1Result | None
    refusal: str | None = None
    bad_input: bool = False
    body: bytes | None = None
    failed: bool = False
    pending: bool = False
