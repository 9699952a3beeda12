"""What a cycle wants of the switch, and what became of that."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .records import Configuration, Lease, Link, Reason


@dataclass(frozen=True)
class DesiredState:
    """How the switch should be configured, in no renderer's terms."""

    has_key: bool = False  # without one, the agent takes nothing on
    take_over: bool = False
    drained: bool = False
    lease: Lease | None = None
    links: tuple[Link, ...] = ()
    link_local: tuple[str, ...] = ()
    raise_ports: tuple[str, ...] = ()
    shut_ports: frozenset[str] = frozenset()  # their rows are neither written nor removed
    excluded_ports: frozenset[str] = frozenset()


@dataclass(frozen=True)
class ApplyResult:
    """What became of the intent."""

    configuration: Configuration
    obstacle: Reason | None = None  # why the switch is not running as intended
    held_ports: Mapping[str, Reason] = field(default_factory=dict)
    warnings: tuple[Reason, ...] = ()
