"""Finding an operator's rows that stand in the way of ours."""

from collections.abc import Iterator, Mapping, Set

from netaddr import AddrFormatError

from ..core.model.addressing import overlap
from ..core.model.reasons import ReasonCode
from ..core.model.records import Reason
from ..core.model.text import printable
from .db.interface import Tables
from .presets import SAMPLE_ASN, l2_rows
from .rows import METADATA, DesiredRow, RowId

_ADDRESS_TABLES = ("INTERFACE", "LOOPBACK_INTERFACE", "PORTCHANNEL_INTERFACE", "VLAN_INTERFACE", "VLAN_SUB_INTERFACE")
_FOR_PORT = "remove it, or list {port} under exclude_ports in agent.toml"
_FOR_L2 = "if this is just SONiC's l2 preset, set take_over = true in agent.toml to clear it"
_FOR_SWITCH = "remove it"
_FOR_IDENTITY = "remove it, or set take_over = true in agent.toml to let the agent change the ASN and Loopback0"


def find_conflicts(
    wanted: Mapping[RowId, DesiredRow], config: Tables, replaceable: Set[RowId]
) -> dict[str | None, Reason]:
    """A reason for each port that must be left alone; under None, one for the whole switch."""
    theirs = [
        (table, key)
        for table, rows in config.items()
        for key, row in rows.items()
        if (table, key) not in replaceable
        and not ((table, key) in wanted and wanted[table, key].fields.items() <= row.items())
    ]
    ports = {row.port for row in wanted.values() if row.port}
    in_use = _FOR_L2 if l2_rows(config) else _FOR_PORT
    found: dict[str | None, Reason] = {}
    for port, (table, key), fix in (
        *((port, row, in_use) for port, row in _on_ports(config, theirs) if port in ports),
        *((port, row, _FOR_PORT if port else _FOR_SWITCH) for port, row in _clashes(wanted, config, theirs)),
        *((None, row, fix) for row, fix in _identity(wanted, config, theirs)),
    ):
        found.setdefault(
            port, ReasonCode.CONFIG_CONFLICT(row=printable(f"{table}|{key}", 120), fix=fix.format(port=port))
        )
    return found


def _on_ports(config: Tables, theirs: list[RowId]) -> Iterator[tuple[str, RowId]]:
    """Ports that are in other use. SONiC's CLI refuses addresses on these, but a direct write would not."""
    for table, key in theirs:
        if table in ("VLAN_MEMBER", "PORTCHANNEL_MEMBER"):
            yield key.partition("|")[2], (table, key)
        elif table == "INTERFACE" and "|" in key:
            yield key.partition("|")[0], (table, key)
        elif table == "PORT" and config[table][key].get("mode", "routed") != "routed":
            yield key, (table, key)
    for key, row in config["INTERFACE"].items():
        if _in_vrf(row):
            yield key, ("INTERFACE", key)


def _clashes(
    wanted: Mapping[RowId, DesiredRow], config: Tables, theirs: list[RowId]
) -> Iterator[tuple[str | None, RowId]]:
    """Rows with a key of ours, and addresses that overlap ours."""
    addresses = [(key.partition("|")[2], row.port) for (table, key), row in wanted.items() if table in _ADDRESS_TABLES]
    for table, key in theirs:
        interface, _, prefix = key.partition("|")
        if table in ("BGP_NEIGHBOR", "STATIC_ROUTE"):
            for spelling in {key.lower(), key.lower().removeprefix("default|"), f"default|{key}"}:
                if (table, spelling) in wanted:
                    yield wanted[table, spelling].port, (table, key)
        elif table in _ADDRESS_TABLES and prefix and not _in_vrf(config[table].get(interface, {})):
            try:
                yield from [(port, (table, key)) for address, port in addresses if address and overlap(address, prefix)]
            except (AddrFormatError, ValueError):
                continue


def _identity(wanted: Mapping[RowId, DesiredRow], config: Tables, theirs: list[RowId]) -> Iterator[tuple[RowId, str]]:
    """The ASN and Loopback0 are the whole switch's: they change only if nothing of an operator's depends on them."""
    if METADATA not in wanted:
        return
    metadata = config["DEVICE_METADATA"].get("localhost", {})
    if METADATA in theirs:
        if metadata.get("bgp_asn", SAMPLE_ASN) != SAMPLE_ASN:
            yield ("DEVICE_METADATA", "localhost|bgp_asn"), _FOR_IDENTITY
        yield from ((row, _FOR_IDENTITY) for row in theirs if row[0] in ("BGP_NEIGHBOR", "BGP_PEER_RANGE"))
    for table, key in theirs:
        if table == "LOOPBACK_INTERFACE" and key.startswith("Loopback0|"):
            yield (table, key), _FOR_IDENTITY
    if _in_vrf(config["LOOPBACK_INTERFACE"].get("Loopback0", {})):
        yield ("LOOPBACK_INTERFACE", "Loopback0"), _FOR_SWITCH
    if (router_id := metadata.get("bgp_router_id")) and (
        "LOOPBACK_INTERFACE",
        f"Loopback0|{router_id}/32",
    ) not in wanted:
        yield ("DEVICE_METADATA", "localhost|bgp_router_id"), _FOR_SWITCH


def _in_vrf(row: Mapping[str, str]) -> bool:
    return row.get("vrf_name", "default") not in ("", "default") or bool(row.get("vnet_name"))
