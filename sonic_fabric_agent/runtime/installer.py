"""What adoption needs done on a neighbour that has no agent. Each call blocks, and raises Refused with the cause."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from ..core.api.adoption import Login


@dataclass(frozen=True)
class Host:
    address: str  # link-local, with its port
    key: bytes  # the only host key that is accepted from then on
    fingerprint: str


@dataclass(frozen=True)
class Facts:
    """What the switch itself says, once we are logged in."""

    mac: str
    has_agent: bool
    key: str | None  # the fingerprint of the fabric key that it has
    is_bridged: bool
    free: int  # bytes


@dataclass(frozen=True)
class Setup:
    keys: tuple[bytes, ...] = field(repr=False)
    settings: Mapping[str, object]  # for its agent.toml


class Installer(Protocol):
    def mac_on(self, port: str, hint: str) -> str:
        """That of the far end, or the hint if it does not answer."""

    def find(self, port: str, mac: str) -> Host: ...

    def inspect(self, host: Host, login: Login) -> Facts: ...

    def stage(self, digest: str, offset: int, data: bytes) -> int:
        """Takes a part of a package if it is the next, and says how much is there."""

    def install(self, host: Host, login: Login, facts: Facts, digest: str) -> None:
        """With no digest, this switch's own package."""

    def set_up(self, host: Host, login: Login, setup: Setup) -> None: ...
