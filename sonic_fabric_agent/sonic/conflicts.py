"""Finding an operator's rows that stand in the way of ours."""

from collections.abc import Iterable, Set

from ..core.model.intent import DesiredState
from ..core.model.prefixes import contains, is_prefix
from ..core.model.reasons import ReasonCode
from ..core.model.records import Reason
from ..core.model.text import printable
from .db.interface import Tables
from .rows import DesiredRows, RowId, RowProducer

FOR_PORT = "remove it, or list {port} under exclude_ports in agent.toml"
FOR_L2 = (
    "if this is just SONiC's l2 preset, set take_over = true in agent.toml to clear it, and soon: "
    "such switches form a layer-2 loop when they are cabled as a fabric"
)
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


def find_strays(
    producers: Iterable[RowProducer], desired: DesiredState, config: Tables, explained: Set[RowId]
) -> list[RowId]:
    """Rows inside the fabric's pools that this switch's lease and links do not explain, such as another switch's."""
    # An operator may peer with a server by hand, and a session that works proves a link that is not yet relearnt.
    links = [
        *(address for _, address in desired.addresses),
        *(f"{peer}/{126 if ':' in peer else 30}" for peer in desired.unknown_peers),
    ]
    found = []
    for producer in producers:
        for row in ((table, key) for table in producer.ranks for key in config[table]):
            if row in explained or row[1].partition("|")[0] in desired.excluded_ports:
                continue
            address = producer.address_in(row, config) or ""
            pooled = is_prefix(address) and any(contains(pool, address) for pool in desired.pools)
            if pooled and not any(contains(link, address) for link in links):
                found.append(row)
    return found
