"""What operators ask of an agent, and what agents ask of each other on their behalf."""

from dataclasses import dataclass, field

from .model import Configuration, Lease, Settings


@dataclass(frozen=True)
class Backup:
    """All that is needed to bring a fabric's addresses back."""

    fabric_id: str
    epoch: int
    settings: Settings
    leases: tuple[Lease, ...]


@dataclass(frozen=True)
class Report:
    """What a command did or, in a dry run, would do."""

    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Found:
    dry_run: bool = False


@dataclass(frozen=True)
class Recover:
    dry_run: bool = False


@dataclass(frozen=True)
class Restore:
    backup: Backup
    dry_run: bool = False


@dataclass(frozen=True)
class Join:
    fabric_id: str | None = None  # needed only if several other fabrics are cabled to this one
    dry_run: bool = False


@dataclass(frozen=True)
class RotateKey:
    force: bool = False
    dry_run: bool = False


@dataclass(frozen=True)
class GetBackup:
    pass


@dataclass(frozen=True)
class GetConfiguration:
    pass


@dataclass(frozen=True)
class Absorb:
    """Take another fabric's switches into the one that is asked."""

    fabric: Backup
    dry_run: bool = False


@dataclass(frozen=True)
class SetKeys:
    """One phase of a key rotation: trust a key, then also present it, then trust no other."""

    key: bytes = field(repr=False)
    present: bool = False
    alone: bool = False


Request = Found | Recover | Restore | Join | RotateKey | GetBackup | GetConfiguration | Absorb | SetKeys
Result = Report | Backup | Configuration
