"""The rows of ports and Loopback0, which intfmgrd reads."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import ClassVar

from ..core.model.intent import DesiredState
from ..core.model.prefixes import host, is_prefix, overlap
from .conflicts import FOR_IDENTITY, FOR_L2, FOR_PORT, FOR_SWITCH, fix_for
from .db.interface import Db, Row, Tables, Write
from .effects import Effects, Wait
from .presets import l2_rows
from .rows import Conflict, DesiredRow, DesiredRows, RowId, RowProducer, Running

LOOPBACK: RowId = ("LOOPBACK_INTERFACE", "Loopback0")
_OURS = ("INTERFACE", "LOOPBACK_INTERFACE")
_ADDRESS_TABLES = (*_OURS, "PORTCHANNEL_INTERFACE", "VLAN_INTERFACE", "VLAN_SUB_INTERFACE")
_THEIRS = ("MGMT_INTERFACE", *_ADDRESS_TABLES[len(_OURS) :])
_LEAVING, _CLEARING = 60.0, 20.0  # seconds. A slow switch takes a good part of that for all its ports
_AFTER_ADDRESSES = 2


class Interfaces(RowProducer):
    ranks: ClassVar = {"INTERFACE": 0, "LOOPBACK_INTERFACE": 0, "VLAN_MEMBER": 0}
    reads = ("PORT", "PORTCHANNEL_MEMBER", *_THEIRS)

    def rows(self, desired: DesiredState, config: Tables) -> DesiredRows:
        # The bare row makes the router interface, without which a chip drops even link-local packets.
        rows = {("INTERFACE", port): DesiredRow({}, port) for port in desired.link_local}
        # Without this, neighsyncd keeps the next hop of an unnumbered session from the ASIC.
        for port in (session.port for session in desired.sessions if session.is_unnumbered):
            rows["INTERFACE", port] = DesiredRow({"ipv6_use_link_local_only": "enable"}, port)
        if router := desired.router:
            rows[LOOPBACK] = DesiredRow({})
            rows["LOOPBACK_INTERFACE", f"Loopback0|{router.loopback_v4}/32"] = DesiredRow({})
            if router.loopback_v6:
                rows["LOOPBACK_INTERFACE", f"Loopback0|{router.loopback_v6}/128"] = DesiredRow({})
        for port, address in desired.addresses:
            rows.setdefault(("INTERFACE", port), DesiredRow({}, port))
            rows["INTERFACE", f"{port}|{address}"] = DesiredRow({}, port)
        return rows

    def claims(self, desired: DesiredState, config: Tables) -> Mapping[RowId, str | None]:
        found: dict[RowId, str | None] = {}
        if desired.take_over and desired.has_key:
            found |= {row: port for row, port in l2_rows(config).items() if port not in desired.excluded_ports}
        if desired.take_over and desired.router:
            found |= dict.fromkeys(filter(_is_loopback_address, ((LOOPBACK[0], key) for key in config[LOOPBACK[0]])))
        return found

    def conflicts(self, wanted: DesiredRows, config: Tables, theirs: list[RowId]) -> Iterator[Conflict]:
        ports = {row.port for row in wanted.values() if row.port}
        in_use = FOR_L2 if l2_rows(config) else FOR_PORT
        yield from (Conflict(port, row, in_use) for port, row in _in_other_use(config, theirs) if port in ports)
        yield from (Conflict(port, row, fix_for(port)) for port, row in _overlaps(wanted, config, theirs))
        if LOOPBACK in wanted:  # it is the whole switch's, so it changes only if nothing of an operator's is on it
            yield from (Conflict(None, row, FOR_IDENTITY) for row in theirs if _is_loopback_address(row))
            if _in_vrf(config[LOOPBACK[0]].get(LOOPBACK[1], {})):
                yield Conflict(None, LOOPBACK, FOR_SWITCH)

    def rank(self, row: RowId) -> int:
        return int("|" in row[1])  # an address needs its interface's bare row

    def serves_gossip(self, row: RowId) -> bool:
        return row[0] == "VLAN_MEMBER" or (row[0] == "INTERFACE" and "|" not in row[1])

    def remove(self, row: RowId, config: Tables, stale: Collection[RowId]) -> list[Write]:
        table, name = row
        addresses = (key for key in config[table] if key.startswith(f"{name}|"))
        keeps_address = table in _OURS and "|" not in name and any((table, key) not in stale for key in addresses)
        return [] if keeps_address else [Write(*row, None)]

    def follow_ups(self, writes: list[Write], wanted: DesiredRows) -> Iterator[tuple[int, Write]]:
        # intfmgrd keeps the deletion of a bare row queued for as long as the interface has an address, even if the row
        # is put back. It runs when the last address goes, so new addresses must be followed by their bare row again.
        added = (write for write in writes if write.table in _OURS and write.fields is not None and "|" in write.key)
        for row in sorted({(write.table, write.key.partition("|")[0]) for write in added} & wanted.keys()):
            yield _AFTER_ADDRESSES, Write(*row, wanted[row].fields)

    def waits(self, writes: Sequence[Write], config: Tables, effects: Effects) -> Iterator[Wait]:
        by_port: dict[str, list[Write]] = {}
        for write in (write for write in writes if write.table == "INTERFACE"):
            by_port.setdefault(write.key.partition("|")[0], []).append(write)
        leaving = {write.key.partition("|")[2] for write in writes if write.table == "VLAN_MEMBER"}
        for port, own in by_port.items():
            rows = {(write.table, write.key) for write in own}
            is_new, is_going = port not in config["INTERFACE"], Write("INTERFACE", port, None) in own
            # orchagent aborts if a port gets a router interface while it is still a member.
            if is_new and (port in leaving or _is_member(port, effects)):
                yield Wait(f"{port} has left its VLAN or port channel", rows, _LEAVING)
            # fpmsyncd would never hear that the address has gone, and its route would stay.
            elif effects.bgp_is_down and any(write.fields is None for write in own) and port in effects.routed_ports:
                yield Wait(f"BGP is back to withdraw the routes of {port}", rows, _CLEARING)
            # A router interface that anything refers to cannot be deleted, and then gives no later address a route to
            # the CPU.
            elif is_going and (len(own) > 1 or port in {*effects.stale_addresses(), *effects.stale_routes.values()}):
                yield Wait(f"the old addresses of {port} have left the ASIC", {("INTERFACE", port)}, _CLEARING)
            # FLUSHDB sends no event, so intfmgrd keeps the addresses, and their neighbours are still in use.
            elif is_new and port in effects.stale_neighbours & effects.stale_addresses():
                yield Wait(f"intfmgrd has had time to take the addresses of {port}", rows, 1, is_grace=True)
            elif (is_going or is_new) and port in effects.stale_neighbours:  # Linux keeps those of IPv6
                yield Wait(f"the old neighbours of {port} have left the ASIC", rows, _CLEARING, flush=port)

    def address_in(self, row: RowId, config: Tables) -> str | None:
        interface, _, address = row[1].partition("|")
        return address if row[0] in _OURS and not _in_vrf(config[row[0]].get(interface, {})) else None

    def lost_by(self, row: RowId, fields: Row, running: Running) -> str | None:
        interface, _, address = row[1].partition("|")
        if address and (interface, address) not in running.addresses:
            return "the kernel"
        return "the ASIC" if address and running.asic and host(address) not in running.asic.to_cpu else None


def addresses_elsewhere(config: Tables) -> Iterator[tuple[str, str]]:
    """The interfaces that the agent never addresses, with their addresses."""
    for table in _THEIRS:
        for interface, _, address in (key.partition("|") for key in config[table]):
            if is_prefix(address) and not _in_vrf(config[table].get(interface, {})):
                yield interface, address


def _is_member(port: str, effects: Effects) -> bool:
    tables = ((db, name) for db in (Db.STATE, Db.APPL) for name in ("VLAN_MEMBER_TABLE", "LAG_MEMBER_TABLE"))
    return any(key.endswith((f"|{port}", f":{port}")) for table in tables for key in effects.table(*table))


def _is_loopback_address(row: RowId) -> bool:
    return row[0] == LOOPBACK[0] and row[1].startswith("Loopback0|")


def _in_other_use(config: Tables, theirs: list[RowId]) -> Iterator[tuple[str, RowId]]:
    """SONiC's CLI refuses addresses on these ports, but a direct write would not."""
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


def _overlaps(wanted: DesiredRows, config: Tables, theirs: list[RowId]) -> Iterator[tuple[str | None, RowId]]:
    addresses = [(key.partition("|")[2], row.port) for (table, key), row in wanted.items() if table in _ADDRESS_TABLES]
    for table, key in theirs:
        interface, _, prefix = key.partition("|")
        if table in _ADDRESS_TABLES and is_prefix(prefix) and not _in_vrf(config[table].get(interface, {})):
            yield from ((port, (table, key)) for address, port in addresses if address and overlap(address, prefix))


def _in_vrf(row: Row) -> bool:
    return row.get("vrf_name", "default") not in ("", "default") or bool(row.get("vnet_name"))
