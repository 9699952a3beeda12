"""Rows of CONFIG_DB as the agent wants them."""

from dataclasses import dataclass

from .db.interface import Row

RowId = tuple[str, str]
METADATA: RowId = ("DEVICE_METADATA", "localhost")
TRAFFIC_SHIFT: RowId = ("BGP_DEVICE_GLOBAL", "STATE")


@dataclass(frozen=True, slots=True)
class DesiredRow:
    fields: Row
    port: str | None = None  # None for a row of the whole switch
