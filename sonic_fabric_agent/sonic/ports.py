"""The ports that an operator keeps down, and their declared settings, in the table that portmgrd reads."""

from typing import ClassVar

from ..core.model.intent import DesiredState
from .db.interface import Tables, Write
from .rows import DesiredRow, DesiredRows, RowId, RowProducer


class Ports(RowProducer):
    """Its rows name no port, since those of a port that is down are left alone."""

    ranks: ClassVar = {"PORT": 0}

    def rows(self, desired: DesiredState, config: Tables) -> DesiredRows:
        return {("PORT", port): DesiredRow({"admin_status": "down"}) for port in desired.keep_down}

    def claims(self, desired: DesiredState, config: Tables) -> dict[RowId, None]:
        return {("PORT", port): None for port in desired.force_up}

    def serves_gossip(self, row: RowId) -> bool:
        return True

    def release_write(self, row: RowId) -> Write:
        return Write(*row, {"admin_status": "up"})


def unowned_writes(desired: DesiredState) -> list[Write]:
    """These fields stay when they are no longer wanted: deleting one would reset nothing."""
    fields: dict[str, dict[str, str | None]] = {port: {"admin_status": "up"} for port in desired.raise_ports}
    for port, field, value in desired.port_settings:
        fields.setdefault(port, {})[field] = value
    return [
        Write(
            "PORT",
            port,
            {name: value for name, value in own.items() if value is not None},
            tuple(name for name, value in own.items() if value is None),
        )
        for port, own in fields.items()
    ]
