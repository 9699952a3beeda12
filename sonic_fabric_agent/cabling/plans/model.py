"""A cabling plan as it was typed. What its names mean depends on the fabric that it is compared with."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class PlannedEnd:
    node: str
    port: str
    known_as: tuple[str, ...] = ()  # a chassis id or hostname that outranks the node's name

    def __str__(self) -> str:
        return f"{self.node}:{self.port}"


@dataclass(frozen=True)
class PlannedCable:
    line: int
    ends: tuple[PlannedEnd, PlannedEnd]


@dataclass(frozen=True)
class Plan:
    path: Path
    cables: tuple[PlannedCable, ...]
    skipped: tuple[int, ...] = ()  # lines that hold something, but no cable
