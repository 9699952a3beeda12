"""A cabling plan as it was typed. What its names mean depends on the fabric that it is compared with."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path


class Unchecked(Enum):
    """Why the fabric cannot vouch for an end of a cable. Each value goes before "on line 7"; the first is told."""

    MANAGEMENT = "A management cable cannot be checked"
    POWER = "A power cable cannot be checked"
    CONSOLE = "A console cable cannot be checked"
    NO_DEVICE = "The far end is not a device's own port"
    SEVERAL_ENDS = "A cable has more than two ends"
    DECOMMISSIONING = "A cable is being decommissioned"

    @property
    def out_of_band(self) -> bool:
        return self in (Unchecked.MANAGEMENT, Unchecked.POWER, Unchecked.CONSOLE)


@dataclass(frozen=True)
class PlannedEnd:
    node: str
    port: str
    known_as: tuple[str, ...] = ()  # a chassis id or hostname that outranks the node's name
    position: int | None = None  # among the switch's ports, from 1, where the file's own names tell no more
    unchecked: Unchecked | None = None
    is_server: bool = False  # where the file says so

    def __str__(self) -> str:
        return ":".join(filter(None, (self.node, self.port)))


Ends = tuple[PlannedEnd, PlannedEnd]


@dataclass(frozen=True)
class PlannedCable:
    line: int
    ends: Ends


@dataclass(frozen=True)
class Plan:
    path: Path
    cables: tuple[PlannedCable, ...]
    skipped: tuple[int, ...] = ()  # lines that hold something, but no cable
