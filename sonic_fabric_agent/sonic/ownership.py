"""The list of the rows that the agent owns or has owned, and telling its own doing from an operator's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ..core.model.levels import Extensible
from .db.interface import Row, Tables
from .rows import DesiredRow, DesiredRows, RowId, RowProducer, wrong_fields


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


def sort_former(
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


def find_maintenance(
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
        if _is_shut(actual_row(config, row_id), row_id, producer) and not _is_shut(row.fields, row_id, producer):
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
    actual = actual_row(tables, (row.table, row.key))
    shared = producer.release_write((row.table, row.key)) is not None
    return actual is not None and (not wrong_fields(row.fields, actual) if shared else actual == row.fields)


def actual_row(config: Tables, row_id: RowId) -> Row | None:
    return config.get(row_id[0], {}).get(row_id[1])
