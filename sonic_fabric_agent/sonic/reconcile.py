"""The writes that take CONFIG_DB from what it holds to what is intended, touching only what the agent owns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..core.model.intent import DesiredState
from ..core.model.records import Reason
from ..core.model.text import printable
from .bgpcfgd.render import render
from .conflicts import find_conflicts
from .db.interface import Row, Tables, Write
from .firewall import OPENING, drops_by_default
from .presets import l2_rows, sample_rows
from .rows import METADATA, TRAFFIC_SHIFT, DesiredRow, RowId

MAX_FORMER = 8192
UNDRAIN = Write(*TRAFFIC_SHIFT, {"tsa_enabled": "false"})
# These rows are SONiC's, and only a field of each is ours.
_LETTING_GO = {METADATA: Write(*METADATA, {}, unset=("bgp_asn",)), TRAFFIC_SHIFT: UNDRAIN}


@dataclass(frozen=True, slots=True)
class OwnedRow:
    table: str
    key: str
    fields: Mapping[str, str]
    port: str | None


@dataclass(frozen=True)
class Ownership:
    """SONiC's tables allow no tags, so the agent keeps its own list."""

    rows: tuple[OwnedRow, ...] = ()  # ours whatever they now hold
    former: tuple[OwnedRow, ...] = ()  # ours only if unchanged; an old `config save` brings them back


@dataclass(frozen=True)
class Plan:
    ownership: Ownership  # to be stored before the writes are made
    writes: tuple[Write, ...] = ()
    repairs: tuple[str, ...] = ()  # what was wrong with rows that had been written before
    conflict: Reason | None = None
    held_ports: Mapping[str, Reason] = field(default_factory=dict)


def reconcile(desired: DesiredState, config: Tables, ownership: Ownership) -> Plan:
    wanted = render(desired) | (OPENING if desired.has_key and drops_by_default(config) else {})
    owned = {(row.table, row.key): row for row in ownership.rows}
    replaceable = _replaceable(desired, config, ownership)
    samples = {row_id: port for row_id, port in sample_rows(config).items() if port not in desired.excluded_ports}
    conflicts = find_conflicts(wanted, config, replaceable.keys() | samples.keys())
    if desired.lease:  # a switch that never joins keeps its factory configuration
        replaceable = samples | replaceable
    conflict = conflicts.pop(None, None)
    held_ports = {port: reason for port, reason in conflicts.items() if port}

    def frozen(row_id: RowId, port: str | None) -> bool:
        """Neither written nor removed. A held switch still gets what gossip needs, so that it can say why."""
        for_gossip = row_id == ("INTERFACE", port) or row_id in OPENING or row_id[0] == "VLAN_MEMBER"
        return port in held_ports or port in desired.shut_ports or bool(conflict and not for_gossip)

    kept = {row_id: row for row_id, row in owned.items() if frozen(row_id, row.port)}
    to_hold = {row_id: row for row_id, row in wanted.items() if not frozen(row_id, row.port)}
    stale = [
        row_id
        for row_id, port in replaceable.items()
        if row_id not in wanted and _actual(config, row_id) is not None and not frozen(row_id, port)
    ]
    rows = kept | {row_id: OwnedRow(*row_id, row.fields, row.port) for row_id, row in to_hold.items()}
    retired = [row for row_id, row in owned.items() if rows.get(row_id) != row and row not in ownership.former]

    writes = [*_deletions(stale, config), *_upserts(to_hold, config)]
    writes += [Write("PORT", port, {"admin_status": "up"}) for port in desired.raise_ports]
    repairs = [
        fault
        for row_id, row in to_hold.items()
        if row_id in owned and owned[row_id].fields == row.fields and (fault := _fault(row_id, row, config))
    ]
    return Plan(
        Ownership(tuple(rows[row_id] for row_id in sorted(rows)), (*ownership.former, *retired)[-MAX_FORMER:]),
        _in_order(writes, to_hold),
        tuple(repairs),
        conflict,
        held_ports,
    )


def _actual(config: Tables, row_id: RowId) -> Row | None:
    return config[row_id[0]].get(row_id[1])


def _replaceable(desired: DesiredState, config: Tables, ownership: Ownership) -> dict[RowId, str | None]:
    """The rows that the agent may change or remove, each with its port."""
    found: dict[RowId, str | None] = dict.fromkeys(OPENING)
    if desired.take_over and desired.has_key:
        found |= {row_id: port for row_id, port in l2_rows(config).items() if port not in desired.excluded_ports}
    for row in ownership.former:
        # A bare row looks the same whoever wrote it.
        if ("|" in row.key or row.table == "BGP_NEIGHBOR") and _actual(config, (row.table, row.key)) == row.fields:
            found[row.table, row.key] = row.port
    if desired.take_over and desired.lease:
        loopbacks = [
            ("LOOPBACK_INTERFACE", key) for key in config["LOOPBACK_INTERFACE"] if key.startswith("Loopback0|")
        ]
        found |= dict.fromkeys([METADATA, *loopbacks])
    return found | {(row.table, row.key): row.port for row in ownership.rows}


def _deletions(stale: list[RowId], config: Tables) -> Iterator[Write]:
    staying = {
        (table, key.partition("|")[0])
        for table in ("INTERFACE", "LOOPBACK_INTERFACE")
        for key in config[table]
        if "|" in key and (table, key) not in stale
    }
    for table, key in stale:
        if (table, key) in _LETTING_GO:
            yield _LETTING_GO[table, key]
        elif (table, key) not in staying:  # an address needs its interface's bare row
            yield Write(table, key, None)


def _upserts(rows: Mapping[RowId, DesiredRow], config: Tables) -> Iterator[Write]:
    for (table, key), row in rows.items():
        actual = _actual(config, (table, key))
        wrong = {name: value for name, value in row.fields.items() if (actual or {}).get(name) != value}
        if (table, key) == METADATA and "type" not in (actual or {}):
            wrong["type"] = "LeafRouter"  # bgpcfgd creates no peer without a type; any other is left alone
        if table == "BGP_NEIGHBOR" and actual is not None and wrong.keys() - {"admin_status", "name"}:
            # bgpcfgd ignores edits to a peer. A new name alone is not worth a session.
            yield Write(table, key, None)
            yield Write(table, key, row.fields)
        elif wrong or actual is None:
            yield Write(table, key, wrong)


def _in_order(writes: list[Write], rows: Mapping[RowId, DesiredRow]) -> tuple[Write, ...]:
    """Deletions first, peers before addresses before interfaces; then additions the other way round."""
    ranked = [(-_depth(write) if write.fields is None else 1 + _depth(write), write) for write in writes]
    # intfmgrd keeps the deletion of a bare row queued for as long as the interface has an address, even if the row is
    # put back. It runs when the last address goes, so new addresses must be followed by their bare row once more.
    added = (write for write in writes if write.table.endswith("INTERFACE") and write.fields is not None)
    for row_id in sorted({(write.table, write.key.partition("|")[0]) for write in added if "|" in write.key}):
        ranked.append((3, Write(*row_id, rows[row_id].fields)))
    return tuple(write for _, write in sorted(ranked, key=lambda pair: pair[0]))


def _depth(write: Write) -> int:
    return 4 if write.table == "BGP_NEIGHBOR" else 3 if write.table == "STATIC_ROUTE" else int("|" in write.key)


def _fault(row_id: RowId, row: DesiredRow, config: Tables) -> str | None:
    actual = _actual(config, row_id)
    if actual is None:
        return f"{'|'.join(row_id)} was missing"
    wrong = [
        f"{name} was {printable(actual[name], 60)!r}, not {value!r}" if name in actual else f"{name} was missing"
        for name, value in row.fields.items()
        if actual.get(name) != value
    ]
    return f"{'|'.join(row_id)}: {'; '.join(wrong)}" if wrong else None
