"""Recognising SONiC's factory configurations row by row: the sample router of the t1 preset, and the l2 preset."""

import re

from ..core.model.text import natural
from .db.interface import Row, Tables
from .rows import RowId

SAMPLE_ASN = "65100"
_SAMPLE_LOOPBACK = "Loopback0|10.1.0.1/32"
_SAMPLE_FIELDS = {"holdtime": "180", "keepalive": "60", "nhopself": "0", "rrclient": "0"}


def sample_rows(config: Tables) -> dict[RowId, str | None]:
    """The sample rows that are present and unedited, each with its port."""
    interfaces, peers = config["INTERFACE"], config["BGP_NEIGHBOR"]
    sample_peers = {row["local_addr"]: key for key, row in peers.items() if _is_sample_peer(key, row)}
    in_use = {row.get("local_addr") for key, row in peers.items() if key not in sample_peers.values()}
    by_order = {port: _sample_address(2 * i) for i, port in enumerate(sorted(config["PORT"], key=natural))}

    found: dict[RowId, str | None] = {("BGP_NEIGHBOR", key): None for key in sample_peers.values()}
    for key in interfaces:
        port, _, prefix = key.partition("|")
        address = prefix.removesuffix("/31")
        # After a breakout the ports' order no longer gives their addresses, but each one's sample peer still does.
        if (
            prefix.endswith("/31")
            and address not in in_use
            and (address in sample_peers or address == by_order.get(port))
        ):
            found["INTERFACE", key] = port
            if address in sample_peers:
                found["BGP_NEIGHBOR", sample_peers[address]] = port
            if interfaces.get(port) == {}:
                found["INTERFACE", port] = port
    if _SAMPLE_LOOPBACK in config["LOOPBACK_INTERFACE"]:
        found["LOOPBACK_INTERFACE", _SAMPLE_LOOPBACK] = None
    return found


def routes_nothing(config: Tables) -> bool:
    """Whether the bgp service would have nothing to do but call sample peers."""
    peers = config["BGP_NEIGHBOR"].items()
    has_own_asn = config["DEVICE_METADATA"].get("localhost", {}).get("bgp_asn", SAMPLE_ASN) != SAMPLE_ASN
    return not (has_own_asn or config["STATIC_ROUTE"]) and all(_is_sample_peer(key, row) for key, row in peers)


def l2_rows(config: Tables) -> dict[RowId, str]:
    """The l2 preset's VLAN memberships, if it is whole. It looks just like a deliberate setup, so it needs consent."""
    preset = {f"Vlan1000|{port}": {"tagging_mode": "untagged"} for port in config["PORT"]}
    if config["VLAN_MEMBER"] != preset or config["VLAN_INTERFACE"]:
        return {}
    return {("VLAN_MEMBER", key): key.partition("|")[2] for key in preset}


def _sample_address(number: int) -> str:
    return f"10.0.{number // 256}.{number % 256}"


def _is_sample_peer(key: str, row: Row) -> bool:
    address = re.fullmatch(r"10\.0\.([0-9]{1,2})\.([0-9]{0,2}[13579])", key)
    name = re.fullmatch("ARISTA([0-9]{2,3})T([02])", row.get("name", ""))
    if not (address and name):
        return False
    local = _sample_address(256 * int(address[1]) + int(address[2]) - 1)
    # With an odd number of ports, the last peer's name wraps round to 01 while its ASN counts on.
    wrapped = name[1] == "01" and re.fullmatch("64[0-9]{3}", row.get("asn", ""))
    asn = "65200" if name[2] == "2" else row["asn"] if wrapped else str(64000 + int(name[1]))
    unedited = {field: row[field] for field in row if field != "admin_status"}  # `config bgp startup all` sets that
    return unedited == {**_SAMPLE_FIELDS, "name": name[0], "asn": asn, "local_addr": local}
