"""What operators ask of an agent.

`make stubs` writes `proto/admin.proto` from these. Fields are numbered in order, so add a new one last.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..model.entries import LedgerObject
from ..model.levels import since
from ..model.records import Lease, Reason, Tombstone
from ..model.settings import Settings
from ..model.site import Site
from ..model.types import Counter
from .events import Event


@dataclass(frozen=True, kw_only=True)
class Command:
    """A request that changes something. Where it has `force`, that lets it take away a last path."""

    dry_run: bool = False
    by: str = ""  # who asks, by the client's own word
    # The `digest` of the preview. If it is given, the command is refused unless its effect is still the same.
    expect: str = field(default="", metadata={"level": 2, "number": 100})


@dataclass(frozen=True)
class Report:
    """What a command did or, in a dry run, would do. The first line sums it up."""

    lines: tuple[str, ...] = ()
    digest: str = ""  # of the effect, for the command's `expect`
    pending: tuple[str, ...] = ()  # what takes effect only later, as the preview said


@dataclass(frozen=True)
class Backup:
    """All that is needed to bring a fabric's addresses back."""

    fabric_id: str
    epoch: Counter
    settings: Settings
    leases: tuple[Lease, ...]
    removed: tuple[Tombstone, ...] = ()
    level: int = since(2, 1)
    objects: tuple[LedgerObject, ...] = since(2, ())  # those of every other kind
    site: Site | None = since(2, None)


# Commands for the whole fabric


@dataclass(frozen=True)
class Found(Command):
    pass


@dataclass(frozen=True)
class Recover(Command):
    force: bool = False


@dataclass(frozen=True)
class Restore(Command):
    backup: Backup
    force: bool = False


@dataclass(frozen=True)
class Join(Command):
    fabric_id: str | None = None  # needed only if several other fabrics are cabled to this one
    force: bool = False


@dataclass(frozen=True)
class RotateKey(Command):
    force: bool = False


@dataclass(frozen=True)
class ChangeSettings(Command):
    values: Mapping[str, str]
    append: bool = False  # add to the lists of pools instead of replacing them
    force: bool = False


@dataclass(frozen=True)
class FinalizeUpgrade(Command):
    """Raise the fabric's feature level to the highest that all its switches support."""


@dataclass(frozen=True)
class ApplySite(Command):
    """Make the fabric match a site file."""

    site: Site
    settings: Mapping[str, str]  # those that the file gives
    force: bool = False


# Commands for one switch, named by hostname or chassis id. An empty name means the one that is asked.


@dataclass(frozen=True)
class Replace(Command):
    old: str
    new: str
    force: bool = False


@dataclass(frozen=True)
class Remove(Command):
    switch: str
    force: bool = False


@dataclass(frozen=True)
class Decommission(Command):
    """Remove a switch, have it erase its key, state and rows, and rotate the key without it."""

    switch: str
    force: bool = False


@dataclass(frozen=True)
class Admit(Command):
    switch: str


@dataclass(frozen=True)
class Purge(Command):
    switch: str


@dataclass(frozen=True)
class Pin(Command):
    switch: str
    loopback: str | None = None
    subnet: str | None = None
    asn: int | None = None
    force: bool = False


@dataclass(frozen=True)
class Drain(Command):
    switch: str
    force: bool = False
    port: str = since(2, "")  # drain only this port's link
    wait: bool = since(2, False)  # answer once the routes have moved
    giving_up: tuple[str, ...] = since(2, ())  # the ports whose servers may be cut off without `force`


@dataclass(frozen=True)
class Undrain(Command):
    switch: str
    port: str = since(2, "")
    this_end_only: bool = since(2, False)


@dataclass(frozen=True)
class Pause(Command):
    switch: str


@dataclass(frozen=True)
class Resume(Command):
    switch: str
    force: bool = False


@dataclass(frozen=True)
class Unconfigure(Command):
    switch: str
    force: bool = False


# Commands for one port, named by name or alias


@dataclass(frozen=True)
class ExcludePort(Command):
    switch: str
    port: str
    force: bool = False


@dataclass(frozen=True)
class IncludePort(Command):
    switch: str
    port: str


@dataclass(frozen=True)
class ReleasePort(Command):
    switch: str
    port: str
    force: bool = False


@dataclass(frozen=True)
class ShutPort(Command):
    switch: str
    port: str
    force: bool = False


@dataclass(frozen=True)
class UnshutPort(Command):
    switch: str
    port: str


@dataclass(frozen=True)
class Forget(Command):
    switch: str
    port: str
    this_end_only: bool = False


@dataclass(frozen=True)
class AddEdge(Command):
    switch: str
    port: str
    address: str  # with its prefix length
    peer: str
    asn: int
    force: bool = False


@dataclass(frozen=True)
class RemoveEdge(Command):
    switch: str
    port: str
    force: bool = False


# Questions that gossip cannot answer


@dataclass(frozen=True)
class GetBackup:
    pass


@dataclass(frozen=True)
class GetSite:
    pass


@dataclass(frozen=True)
class SiteExport:
    """All that operators have declared."""

    settings: Settings
    site: Site
    unheard: tuple[str, ...]  # switches whose agent.toml is not known


@dataclass(frozen=True)
class CheckSite:
    site: Site
    settings: Mapping[str, str]


@dataclass(frozen=True)
class Mistake:
    path: tuple[str, ...]  # the keys that lead to it in the file
    message: str


@dataclass(frozen=True)
class SiteCheck:
    mistakes: tuple[Mistake, ...]
    differences: tuple[str, ...]  # between the file and the fabric


@dataclass(frozen=True)
class Explain:
    switch: str
    port: str | None = None


@dataclass(frozen=True)
class StepResult:
    step: str
    done: bool
    code: str | None
    message: str


@dataclass(frozen=True)
class Explanation:
    steps: tuple[StepResult, ...]


@dataclass(frozen=True)
class GetDiff:
    switch: str


@dataclass(frozen=True)
class RowChange:
    action: str  # add, change or remove
    row: str
    fields: Mapping[str, str]

    def __str__(self) -> str:
        sign = {"add": "+", "remove": "-"}.get(self.action, "~")
        return " ".join([sign, self.row, *(f"{name}={value}" for name, value in sorted(self.fields.items()))])


@dataclass(frozen=True)
class Diff:
    changes: tuple[RowChange, ...]
    conflicts: tuple[Reason, ...]


@dataclass(frozen=True)
class GetEvents:
    limit: int = 50
    this_switch_only: bool = False
    switch: str = since(2, "")  # only that one's
    since: str = since(2, "")  # only those from this time on, written as `Event.at` is


@dataclass(frozen=True)
class Events:
    events: tuple[Event, ...]
    unanswered: tuple[str, ...] = ()  # the switches whose events are missing
