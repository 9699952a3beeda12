"""The writes that take CONFIG_DB from what it holds to what is intended, touching only what the agent owns."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

from ..core.model.intent import DesiredState
from ..core.model.levels import Extensible
from ..core.model.records import Reason
from ..core.model.text import printable
from .bgp import BgpManager
from .bgpcfgd.manager import Bgpcfgd
from .conflicts import find_conflicts, find_strays
from .db.interface import Row, Tables, Write
from .firewall import OldAcl
from .interfaces import Interfaces
from .ports import Ports
from .presets import sample_rows
from .rows import METADATA, DesiredRow, DesiredRows, RowId, RowProducer, wrong_fields

MAX_FORMER = 8192
PRODUCERS: tuple[RowProducer, ...] = (Interfaces(), Ports(), OldAcl())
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
    in_maintenance: frozenset[str] = frozenset()  # ports with a row that SONiC's own commands have shut down
    strays: tuple[RowId, ...] = ()  # rows inside the pools that are neither ours nor to be removed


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
    producers: Sequence[RowProducer],
    desired: DesiredState,
    config: Tables,
    ownership: Ownership,
    loaded: Tables,
    waiting: Set[RowId] = frozenset(),
) -> Plan:
    """`config` must have the producers' tables, and those of the owned rows.

    `loaded` is the saved configuration, if CONFIG_DB may have been filled from that since the last call. No row in
    `waiting` is written yet.
    """
    owned = {(row.table, row.key): row for row in ownership.rows}
    stored = {row_id: DesiredRow(row.fields, row.port) for row_id, row in owned.items()}
    by_table = {table: producer for producer in producers for table in producer.ranks}
    inherited = _Inherited({row_id: row for row_id, row in stored.items() if row_id[0] not in by_table})

    def producer_of(row_id: RowId) -> RowProducer:
        return by_table.get(row_id[0], inherited)

    wanted: dict[RowId, DesiredRow] = {}
    claimed: dict[RowId, str | None] = {}
    for producer in (*producers, inherited):
        wanted |= producer.rows(desired, config)
        claimed |= producer.claims(desired, config)
    if desired.frozen:
        wanted, claimed = stored, {}
    returned, disowned = _sort_former(ownership, owned, wanted, config, loaded, producer_of)
    samples = {row_id: port for row_id, port in sample_rows(config).items() if port not in desired.excluded_ports}
    # A switch that never joins keeps its factory configuration.
    ours = {row_id: OwnedRow(*row_id, {}, port) for row_id, port in samples.items() if desired.router}
    ours |= returned | owned
    strays = find_strays(producers, desired, config, {*wanted, *claimed, *ours})
    if desired.take_over:
        claimed, strays = dict.fromkeys(strays) | claimed, []
    replaceable = claimed | {row_id: row.port for row_id, row in ours.items()}

    shut, respected = _maintenance(wanted, config, owned, returned, producer_of)
    to_write = wanted | respected
    conflicts = find_conflicts(producers, to_write, config, replaceable.keys() | samples.keys())
    conflict = conflicts.pop(None, None)
    held_ports = {port: reason for port, reason in conflicts.items() if port}

    def left_alone(row_id: RowId, port: str | None) -> bool:
        held = conflict and not producer_of(row_id).serves_gossip(row_id)
        return port in held_ports or port in desired.shut_ports or bool(held)

    def is_due(row_id: RowId, port: str | None) -> bool:
        return row_id not in waiting and not left_alone(row_id, port)

    to_hold = {row_id: row for row_id, row in to_write.items() if is_due(row_id, row.port)}
    stale = {
        row_id
        for row_id, port in replaceable.items()
        if row_id not in wanted and _actual(config, row_id) is not None and not left_alone(row_id, port)
    }
    removals = {row_id: producer_of(row_id).remove(row_id, config, stale) for row_id in sorted(stale)}
    writes = [write for row_id, each in removals.items() if row_id not in waiting for write in each]
    for row_id, held in to_hold.items():
        writes += producer_of(row_id).upsert(row_id, held.fields, _actual(config, row_id))
    writes += [Write("PORT", port, {"admin_status": "up"}) for port in desired.raise_ports]

    # Deletions come first, from the highest rank down; then the rest, from the lowest rank up.
    ranked = [(producer_of((write.table, write.key)).rank((write.table, write.key)), write) for write in writes]
    ranked += [pair for producer in producers for pair in producer.follow_ups(writes, to_hold)]
    ranked.sort(key=lambda pair: -pair[0] if pair[1].fields is None else 1 + pair[0])

    def is_distinctive(row: OwnedRow) -> bool:
        return producer_of((row.table, row.key)).is_distinctive((row.table, row.key))

    rows = {row_id: row for row_id, row in owned.items() if not is_due(row_id, row.port)}
    rows |= {row_id: OwnedRow(*row_id, wanted[row_id].fields, row.port) for row_id, row in to_hold.items()}
    # A flag looks the same whoever set it, so one of ours stays on the list until it is seen to be gone.
    if not desired.frozen:  # there, all on the list is wanted
        rows |= {row_id: row for row_id, row in ours.items() if removals.get(row_id) and not is_distinctive(row)}
    rows |= {row_id: owned[row_id] for row_id in shut - respected.keys() if row_id in owned}
    retired = [row for row_id, row in owned.items() if rows.get(row_id) != row and row not in ownership.former]
    former = (*(row for row in ownership.former if row not in disowned), *retired)
    if len(former) > MAX_FORMER:  # addresses and peers can come and go without end, but flags are few
        former = tuple(sorted(former, key=lambda row: not is_distinctive(row)))[-MAX_FORMER:]
    repairs = (
        _fault(row_id, row, config)
        for row_id, row in to_hold.items()
        if row_id in owned and owned[row_id].fields == wanted[row_id].fields
    )
    return Plan(
        replace(ownership, rows=tuple(rows[row_id] for row_id in sorted(rows)), former=former),
        tuple(write for _, write in ranked),
        tuple(filter(None, repairs)),
        conflict,
        held_ports,
        frozenset(row.port for row in respected.values() if row.port),
        tuple(strays),
    )


def _sort_former(
    ownership: Ownership,
    owned: Mapping[RowId, OwnedRow],
    wanted: DesiredRows,
    config: Tables,
    loaded: Tables,
    producer_of: Callable[[RowId], RowProducer],
) -> tuple[dict[RowId, OwnedRow], list[OwnedRow]]:
    """The former rows that have come back, and those that an operator has since set alike."""
    returned, disowned = {}, []
    for row in ownership.former:
        producer = producer_of(row_id := (row.table, row.key))
        if not _holds(config, row, producer) or owned.get(row_id) == row:
            continue
        if (producer.is_distinctive(row_id) and row_id not in owned) or _holds(loaded, row, producer):
            returned[row_id] = row
        elif _is_shut(row.fields, row_id, producer) if row_id in owned else row_id not in wanted:
            disowned.append(row)  # it is theirs in any later save too
    return returned, disowned


def _maintenance(
    wanted: DesiredRows,
    config: Tables,
    owned: Mapping[RowId, OwnedRow],
    returned: Mapping[RowId, OwnedRow],
    producer_of: Callable[[RowId], RowProducer],
) -> tuple[set[RowId], dict[RowId, DesiredRow]]:
    """The rows that are shut down against our wish, and those of them that an operator shut, as they are to stay."""
    shut, respected = set(), {}
    for row_id, row in wanted.items():
        producer = producer_of(row_id)
        if _is_shut(_actual(config, row_id), row_id, producer) and not _is_shut(row.fields, row_id, producer):
            shut.add(row_id)
            if not any(
                row_id in ours and _is_shut(ours[row_id].fields, row_id, producer) for ours in (owned, returned)
            ):
                respected[row_id] = replace(row, fields={**row.fields, **producer.maintenance(row_id)})
    return shut, respected


def _is_shut(fields: Row | None, row_id: RowId, producer: RowProducer) -> bool:
    values = producer.maintenance(row_id)
    return bool(values) and not wrong_fields(values, fields)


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
