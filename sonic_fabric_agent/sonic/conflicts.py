"""Finding an operator's rows that stand in the way of ours."""

from collections.abc import Iterable, Set

from ..core.model.reasons import ReasonCode
from ..core.model.records import Reason
from ..core.model.text import printable
from .db.interface import Tables
from .rows import DesiredRows, RowId, RowProducer

FOR_PORT = "remove it, or list {port} under exclude_ports in agent.toml"
FOR_L2 = "if this is just SONiC's l2 preset, set take_over = true in agent.toml to clear it"
FOR_SWITCH = "remove it"
FOR_IDENTITY = "remove it, or set take_over = true in agent.toml to let the agent change the ASN and Loopback0"


def find_conflicts(
    producers: Iterable[RowProducer], wanted: DesiredRows, config: Tables, replaceable: Set[RowId]
) -> dict[str | None, Reason]:
    """A reason for each port that must be left alone; under None, one for the whole switch."""
    theirs = [
        (table, key)
        for table, rows in config.items()
        for key, row in rows.items()
        if (table, key) not in replaceable
        and not ((table, key) in wanted and wanted[table, key].fields.items() <= row.items())
    ]
    found: dict[str | None, Reason] = {}
    for producer in producers:
        for port, row, fix in producer.conflicts(wanted, config, theirs):
            reason = ReasonCode.CONFIG_CONFLICT(row=printable("|".join(row), 120), fix=fix.format(port=port))
            found.setdefault(port, reason)
    return found


def fix_for(port: str | None) -> str:
    return FOR_PORT if port else FOR_SWITCH
