"""What an agent runs on: a real switch, or a simulated one."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from random import Random
from typing import Protocol

from ..core.model.levels import Release
from ..core.model.messages import PeerMessage
from ..core.model.probes import Batch
from ..core.model.storage import Disk
from ..sonic.db.interface import Database, Tables
from ..sonic.frr import BgpService
from ..sonic.jobs import Submit
from ..sonic.kernel import Kernel
from .installer import Installer


class Network(Protocol):
    def set_keys(self, keys: Sequence[bytes]) -> None: ...

    def set_ports(self, accept: Set[str], dial: Mapping[str, str | None]) -> None: ...

    def send(self, session: int, message: PeerMessage) -> None: ...

    def drop(self, session: int) -> None: ...


class Probes(Protocol):
    def exchange(self, batches: Sequence[Batch]) -> list[Batch]:
        """Sends these, and gives back the batches of the call before last, with how many of each have returned."""


@dataclass(frozen=True)
class Platform:
    """All that an agent needs from the switch it runs on."""

    disk: Disk
    database: Database
    network: Network
    bgp: BgpService
    kernel: Kernel
    probes: Probes
    submit: Submit
    clock: Callable[[], str]  # the time of day, only ever shown
    rng: Random  # keys are drawn from it, so on a switch it must be the system's
    release: Release
    saved_config: Callable[[], Tables]
    swss_run: Callable[[], str]  # blocks
    installer: Callable[[], Installer]  # few switches ever need to load it
    sonic_version: str | None = None
    multi_asic: bool = False
