"""The writes that take CONFIG_DB from what it holds to what is intended, touching only what the agent owns."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

from ..core.model.intent import DesiredState
from ..core.model.records import Reason
from ..core.model.text import printable
from ..core.model.types import Manager
from .bgp import BgpManager
from .bgpcfgd.manager import Bgpcfgd
from .conflicts import find_conflicts, find_strays
from .copp import Copp
from .db.interface import Tables, Write
from .frrcfgd.manager import Frrcfgd
from .interfaces import Interfaces
from .old_acl import OldAcl
from .ownership import OwnedRow, Ownership, actual_row, find_maintenance, sort_former
from .ports import Ports, unowned_writes
from .presets import sample_rows
from .rows import DesiredRow, DesiredRows, RowId, RowProducer

MAX_FORMER = 8192
PRODUCERS: tuple[RowProducer, ...] = (Interfaces(), Ports(), Copp(), OldAcl())
BGP_MANAGERS: dict[Manager, BgpManager] = {each.name: each for each in (Bgpcfgd(), Frrcfgd())}


@dataclass(frozen=True)
class Plan:
    ownership: Ownership  # to be stored before the writes are made
    writes: tuple[Write, ...] = ()
    repairs: Mapping[RowId, str] = field(default_factory=dict)  # what was wrong with rows that had been written before
    conflict: Reason | None = None
    held_ports: Mapping[str, Reason] = field(default_factory=dict)
    in_maintenance: frozenset[str] = frozenset()  # ports with a row that SONiC's own commands have shut down
    strays: tuple[RowId, ...] = ()  # rows inside the pools that are neither ours nor to be removed
    kept: DesiredRows = field(default_factory=dict)  # if the writes delete one of these, a later plan puts it back


class _Inherited(RowProducer):
    """Rows that a later release wrote to tables unknown to this one. They are kept as they were stored."""

    def __init__(self, rows: DesiredRows) -> None:
        self._rows = rows

    def rows(self, desired: DesiredState, config: Tables) -> DesiredRows:
        return self._rows if desired.has_key else {}

    def rank(self, row: RowId) -> int:
        return 0  # they may be filters, which must be there before the sessions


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
    returned, disowned = sort_former(ownership, owned, wanted, config, loaded, producer_of)
    samples = sample_rows(config)  # on excluded ports too: a sample peer would let whoever is there announce routes
    # A switch that never joins keeps its factory configuration.
    ours = {row_id: OwnedRow(*row_id, {}, port) for row_id, port in samples.items() if desired.router}
    ours |= returned | owned
    strays = find_strays(producers, desired, config, {*wanted, *claimed, *ours})
    if desired.take_over:
        claimed, strays = dict.fromkeys(strays) | claimed, []
    replaceable = claimed | {row_id: row.port for row_id, row in ours.items()}

    shut, respected = find_maintenance(wanted, config, owned, returned, producer_of)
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
        if row_id not in wanted and actual_row(config, row_id) is not None and not left_alone(row_id, port)
    }
    removals = {row_id: producer_of(row_id).remove(row_id, config, stale) for row_id in sorted(stale)}
    writes = [write for row_id, each in removals.items() if row_id not in waiting for write in each]
    for row_id, held in to_hold.items():
        writes += producer_of(row_id).upsert(row_id, held.fields, actual_row(config, row_id))
    writes += unowned_writes(desired)

    # Deletions come first, from the highest rank down; then the rest, from the lowest rank up.
    ranked = [(producer_of((write.table, write.key)).rank((write.table, write.key)), write) for write in writes]
    ranked += [pair for producer in producers for pair in producer.follow_ups(writes, to_hold)]
    ranked.sort(key=lambda pair: -pair[0] if pair[1].fields is None else 1 + pair[0])

    def is_distinctive(row: OwnedRow) -> bool:
        return producer_of((row.table, row.key)).is_distinctive((row.table, row.key))

    rows = {row_id: row for row_id, row in owned.items() if not is_due(row_id, row.port)}
    rows |= {row_id: OwnedRow(*row_id, wanted[row_id].fields, row.port) for row_id, row in to_hold.items()}
    # A flag looks the same whoever set it, so one of ours stays on the list until it is seen to be gone.
    if not desired.frozen:  # while it is frozen, every owned row is wanted
        rows |= {row_id: row for row_id, row in ours.items() if removals.get(row_id) and not is_distinctive(row)}
    rows |= {row_id: returned.get(row_id) or owned[row_id] for row_id in shut - respected.keys()}
    retired = [row for row_id, row in owned.items() if rows.get(row_id) != row and row not in ownership.former]
    former = (*(row for row in ownership.former if row not in disowned), *retired)
    if len(former) > MAX_FORMER:  # addresses and peers can come and go without end, but flags are few
        former = tuple(sorted(former, key=lambda row: not is_distinctive(row)))[-MAX_FORMER:]
    repairs = {
        row_id: fault
        for row_id, row in to_hold.items()
        if row_id in owned and owned[row_id].fields == wanted[row_id].fields and (fault := _fault(row_id, row, config))
    }
    return Plan(
        replace(ownership, rows=tuple(rows[row_id] for row_id in sorted(rows)), former=former),
        tuple(write for _, write in ranked),
        repairs,
        conflict,
        held_ports,
        frozenset(row.port for row in respected.values() if row.port),
        tuple(strays),
        to_hold,
    )


def _fault(row_id: RowId, row: DesiredRow, config: Tables) -> str | None:
    actual = actual_row(config, row_id)
    if actual is None:
        return f"{'|'.join(row_id)} was missing"
    wrong = [
        f"{name} was {printable(actual[name], 60)!r}, not {value!r}" if name in actual else f"{name} was missing"
        for name, value in row.fields.items()
        if actual.get(name) != value
    ]
    return f"{'|'.join(row_id)}: {'; '.join(wrong)}" if wrong else None
