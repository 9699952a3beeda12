"""The agent's own state in STATE_DB, for SONiC's telemetry and `sonic-db-cli`."""

from contextlib import suppress
from math import inf

from ..core.model.records import Reason, SwitchRecord
from .db.interface import Database, DatabaseDown, Db, Write

SWITCH_TABLE = "FABRIC_AGENT_TABLE"
PORT_TABLE = "FABRIC_AGENT_PORT_TABLE"
RECHECK = 20.0  # a restart of swss may flush STATE_DB


class StatusRows:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._shown: SwitchRecord | None = None
        self._next_check = -inf

    def show(self, record: SwitchRecord, now: float) -> None:
        if now >= self._next_check or (record is not self._shown and record != self._shown):
            with suppress(DatabaseDown):
                self._write(_rows(record))
            self._next_check = now + RECHECK
        self._shown = record

    def clear(self) -> None:
        """A stopped agent must not look ready."""
        with suppress(DatabaseDown):
            self._write({})

    def _write(self, wanted: dict[tuple[str, str], dict[str, str]]) -> None:
        tables = self._database.read(Db.STATE, (SWITCH_TABLE, PORT_TABLE))
        actual = {(table, key): row for table, rows in tables.items() for key, row in rows.items()}
        writes = [Write(*row_id, None) for row_id in actual if row_id not in wanted]
        writes += [Write(*row_id, row) for row_id, row in wanted.items() if actual.get(row_id) != row]
        if writes:
            self._database.write(Db.STATE, writes)


def _rows(record: SwitchRecord) -> dict[tuple[str, str], dict[str, str]]:
    lease = record.lease
    rows = {
        (SWITCH_TABLE, "switch"): _row(
            record.reason,
            state=record.state,
            chassis_id=record.chassis_id,
            fabric_id=record.fabric_id,
            layer=record.layer,
            asn=lease and lease.asn,
            loopback_v4=lease and lease.loopback_v4,
            subnet_v4=lease and lease.subnet_v4,
        )
    }
    for port in record.ports:
        if port.link or port.reason:
            peer = port.unlinked_peer or (port.link.peer if port.link else None)
            rows[PORT_TABLE, port.name] = _row(
                port.reason, state=port.state, peer=peer and peer.name, peer_port=peer and peer.port
            )
    return rows


def _row(reason: Reason | None, **fields: object) -> dict[str, str]:
    fields |= {"reason": reason and reason.code, "message": reason and reason.message}
    return {name: "" if value is None else str(value) for name, value in fields.items()}
