"""The writes that take CONFIG_DB from what it holds to what is intended, touching only what the agent owns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..core.model.intent import DesiredState
from ..core.model.levels import Extensible
from ..core.model.records import Reason
from ..core.model.text import printable
from .bgp import BgpManager
from .bgpcfgd.manager import Bgpcfgd
from .conflicts import find_conflicts
from .db.interface import Row, Tables, Write
from .firewall import Firewall
from .interfaces import Interfaces
from .ports import Ports
from .presets import sample_rows
from .rows import METADATA, DesiredRow, DesiredRows, RowId, RowProducer, wrong_fields

MAX_FORMER = 8192
PRODUCERS: tuple[RowProducer, ...] = (Interfaces(), Ports(), Firewall())
BGP_MANAGERS: tuple[BgpManager, ...] = (Bgpcfgd(),)  # a switch runs one of them


@dataclass(frozen=True, slots=True)
class OwnedRow:
    table: str
    key: str
    fields: Mapping[str, str]
    port: str | None


@dataclass(frozen=True)
class Ownership(Extensible):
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


class _Inherited(RowProducer):
    """Rows that a later release wrote to tables unknown to this one. They are kept as they were stored."""

    def __init__(self, rows: DesiredRows) -> None:
        self._rows = rows

    def rows(self, desired: DesiredState, config: Tables) -> DesiredRows:
        return self._rows if desired.has_key else {}

    def rank(self, row: RowId) -> int:
        return 0  # they may be filters, which must be there before the sessions


def bgp_manager(config: Tables) -> BgpManager | None:
    metadata = config[METADATA[0]].get(METADATA[1], {})
    return next((manager for manager in BGP_MANAGERS if manager.runs_on(metadata)), None)


def reconcile(
    producers: Sequence[RowProducer], desired: DesiredState, config: Tables, ownership: Ownership, loaded: Tables
) -> Plan:
    """`config` must have the producers' tables, and those of the owned rows.

    `loaded` is the saved configuration, if CONFIG_DB may have been filled from that since the last call.
    """
    owned = {(row.table, row.key): row for row in ownership.rows}
    stored = {row_id: DesiredRow(row.fields, row.port) for row_id, row in owned.items()}
    by_table = {table: producer for producer in producers for table in producer.ranks}
    inherited = _Inherited({row_id: row for row_id, row in stored.items() if row_id[0] not in by_table})

    def producer_of(row_id: RowId) -> RowProducer:
        return by_table.get(row_id[0], inherited)

    def is_distinctive(row: OwnedRow) -> bool:
        return producer_of((row.table, row.key)).is_distinctive((row.table, row.key))

    wanted: dict[RowId, DesiredRow] = {}
    replaceable: dict[RowId, str | None] = {}
    for producer in (*producers, inherited):
        wanted |= producer.rows(desired, config)
        replaceable |= producer.claims(desired, config)
    if desired.frozen:
        wanted, replaceable = stored, {}
    disowned = []
    for row in ownership.former:
        producer = producer_of(row_id := (row.table, row.key))
        if row_id not in owned and _holds(config, row, producer):
            if is_distinctive(row) or _holds(loaded, row, producer):
                replaceable[row_id] = row.port
            elif row_id not in wanted:  # an operator has set it since, so it is theirs in any later save too
                disowned.append(row)
    replaceable |= {row_id: row.port for row_id, row in owned.items()}
    samples = {row_id: port for row_id, port in sample_rows(config).items() if port not in desired.excluded_ports}
    conflicts = find_conflicts(producers, wanted, config, replaceable.keys() | samples.keys())
    if desired.router:  # a switch that never joins keeps its factory configuration
        replaceable = samples | replaceable
    conflict = conflicts.pop(None, None)
    held_ports = {port: reason for port, reason in conflicts.items() if port}

    def left_alone(row_id: RowId, port: str | None) -> bool:
        held = conflict and not producer_of(row_id).serves_gossip(row_id)
        return port in held_ports or port in desired.shut_ports or bool(held)

    kept = {row_id: row for row_id, row in owned.items() if left_alone(row_id, row.port)}
    to_hold = {row_id: row for row_id, row in wanted.items() if not left_alone(row_id, row.port)}
    stale = {
        row_id: port
        for row_id, port in replaceable.items()
        if row_id not in wanted and _actual(config, row_id) is not None and not left_alone(row_id, port)
    }
    writes = [write for row_id in stale for write in producer_of(row_id).remove(row_id, config, stale)]
    for row_id, held in to_hold.items():
        writes += producer_of(row_id).upsert(row_id, held.fields, _actual(config, row_id))
    writes += [Write("PORT", port, {"admin_status": "up"}) for port in desired.raise_ports]

    # Deletions come first, from the highest rank down; then the rest, from the lowest rank up.
    ranked = [(producer_of((write.table, write.key)).rank((write.table, write.key)), write) for write in writes]
    ranked += [pair for producer in producers for pair in producer.follow_ups(writes, to_hold)]
    ranked.sort(key=lambda pair: -pair[0] if pair[1].fields is None else 1 + pair[0])

    rows = kept | {row_id: OwnedRow(*row_id, row.fields, row.port) for row_id, row in to_hold.items()}
    retired = [row for row_id, row in owned.items() if rows.get(row_id) != row and row not in ownership.former]
    former = (*(row for row in ownership.former if row not in disowned), *retired)
    if len(former) > MAX_FORMER:  # addresses and peers can come and go without end, but flags are few
        former = tuple(sorted(former, key=lambda row: not is_distinctive(row)))[-MAX_FORMER:]
    repairs = (
        _fault(row_id, row, config)
        for row_id, row in to_hold.items()
        if row_id in owned and owned[row_id].fields == row.fields
    )
    return Plan(
        replace(ownership, rows=tuple(rows[row_id] for row_id in sorted(rows)), former=former),
        tuple(write for _, write in ranked),
        tuple(filter(None, repairs)),
        conflict,
        held_ports,
    )


def _holds(tables: Tables, row: OwnedRow, producer: RowProducer) -> bool:
    actual = _actual(tables, (row.table, row.key))
    shared = producer.letting_go((row.table, row.key)) is not None
    return actual is not None and (not wrong_fields(row.fields, actual) if shared else actual == row.fields)


def _actual(config: Tables, row_id: RowId) -> Row | None:
    return config.get(row_id[0], {}).get(row_id[1])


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
