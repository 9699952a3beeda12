"""agent.toml."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from ..core.model.addressing import host, overlap
from ..core.model.config import Edge, LocalConfig
from ..core.model.errors import BadInput
from ..core.model.records import Settings
from ..core.model.text import parse_flag, printable
from . import parsers
from .parsers import Reader

VERSION = 1


def _version(value: object) -> int:
    if str(value).strip() != str(VERSION):
        raise ValueError(f"This agent reads version {VERSION}; upgrade it.")
    return VERSION


LOCAL_KEYS: dict[str, Reader] = {
    "version": _version,
    "top_spine": parsers.read_flag,
    "top_spine_count": parsers.whole_number(1, 1024),
    "server_wait": parsers.whole_number(1, 86400),
    "exclude_ports": parsers.read_ports,
    "drained": parsers.read_flag,
    "paused": parsers.read_flag,
    "unconfigured": parsers.read_flag,
    "take_over": parsers.read_flag,
    "metrics_listen": parsers.read_listen_address,
}
FABRIC_KEYS: dict[str, Reader] = {
    "pools_v4": parsers.pools_like("100.64.0.0/10"),
    "loopback_pools": parsers.pools_like("100.127.0.0/16"),
    "ipv6": parsers.read_flag,
    "pool_v6": lambda value: parsers.read_prefix(value, 6, 62, "fd12:3456:789a::/48"),
    "shared_top_asn": parsers.read_flag,
    "bgp_keepalive": parsers.whole_number(1, 21845),
    "bgp_holdtime": parsers.whole_number(3, 65535),
    "server_asn": parsers.read_optional_asn,
}
EDGE_KEYS: dict[str, Reader] = {
    "port": parsers.read_port,
    "address": parsers.read_interface_address,
    "peer": parsers.read_address,
    "asn": parsers.read_asn,
}


def as_toml(text: str) -> str:
    """The text with the booleans that TOML refuses (True, yes, off) spelt its way."""
    return re.sub(
        r"(?im)^([^#=\n]+=[ \t]*)(true|false|yes|no|on|off)(?=[ \t]*(#|$))",
        lambda match: match[1] + str(parse_flag(match[2])).lower(),
        text,
    )


def parse_settings(text: str, name: str) -> LocalConfig:
    try:
        document = tomllib.loads(as_toml(text) + "\n")  # so that an error on the last line has a number too
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        fix = 'Write one `name = value` a line, each name once, and text in "straight quotes".'
        raise BadInput(f"{name}: {printable(str(error))}. {fix}") from None
    tables = [key for key, value in document.items() if key.lower() == "fabric" and isinstance(value, dict)]
    fabric = _read_table(document.pop(tables[0]) if tables else {}, FABRIC_KEYS, text, name)
    edges = _read_edges(next((document.pop(key) for key in list(document) if key.lower() == "edge"), []), text, name)
    local = _read_table(document, LOCAL_KEYS, text, name)
    local.pop("version", None)
    settings = Settings(**fabric)
    try:
        check_timers(settings)
    except ValueError as fix:
        place = _place("bgp_holdtime" if "bgp_holdtime" in fabric else "bgp_keepalive", text, name)
        raise BadInput(f"{place}: {fix}") from None
    return LocalConfig(**local, edges=edges, fabric=settings, fabric_keys=tuple(fabric))


def check_timers(settings: Settings) -> None:
    if settings.bgp_holdtime < 3 * settings.bgp_keepalive:
        raise ValueError(f"bgp_holdtime is too short. Make it {3 * settings.bgp_keepalive} or more.")


def _read_edges(tables: object, text: str, name: str) -> tuple[Edge, ...]:
    starts = [match.start() for match in re.finditer(r"(?im)^[ \t]*\[+[ \t]*edge[ \t]*\]", text)]
    edges: list[Edge] = []
    for number, table in enumerate(tables if isinstance(tables, list) else [tables]):
        start = starts[number] if number < len(starts) else 0
        own_text = "\n" * text.count("\n", 0, start) + text[start:]  # so that lines are found in this table
        place = _place("edge", own_text, name)
        fields = _read_table(table, EDGE_KEYS, own_text, name) if isinstance(table, dict) else {}
        if missing := [key for key in EDGE_KEYS if key not in fields]:
            raise BadInput(f"{place}: this edge has no {missing[0]}. Under [[edge]], give {', '.join(EDGE_KEYS)}.")
        edge = Edge(**fields)
        if not overlap(edge.address, edge.peer) or host(edge.address) == edge.peer:
            raise BadInput(f"{place}: peer {edge.peer} is not on this link. Give another address of {edge.address}.")
        for other in edges:
            second_family = (":" in other.address) != (":" in edge.address) and other.asn == edge.asn
            if overlap(other.address, edge.address) or (other.port == edge.port and not second_family):
                fix = "Give each port its own subnet, and one ASN with at most one IPv4 and one IPv6 address."
                raise BadInput(f"{place}: this edge clashes with that of {other.port}. {fix}")
        edges.append(edge)
    return tuple(edges)


def plain_key(spelling: str) -> str:
    return spelling.lower().replace("-", "_")


def _read_table(table: Mapping[str, Any], known: Mapping[str, Reader], text: str, name: str) -> dict[str, Any]:
    read = {}
    for spelling, value in table.items():
        key, place = plain_key(spelling), _place(spelling, text, name)
        if key not in known:
            raise BadInput(f"{place}: {printable(spelling, 60)!r} is not a setting here. {_suggestion(key, known)}")
        if key in read:
            raise BadInput(f"{place}: {key} is set twice. Remove one.")
        try:
            read[key] = known[key](value)
        except ValueError as fix:
            raise BadInput(f"{place}: {key} cannot be {printable(repr(value), 80)}. {fix}") from None
    return read


def _suggestion(key: str, known: Mapping[str, Reader]) -> str:
    if key in LOCAL_KEYS:
        return "Move it above the first line in [brackets]."
    if key in FABRIC_KEYS:
        return "Move it below a [fabric] line."
    close = difflib.get_close_matches(key, [*known, "fabric", "edge"], 1)
    return f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(known)}."


def _place(spelling: str, text: str, name: str) -> str:
    found = re.search(rf"""(?im)^[ \t\["']*(fabric\.)?{re.escape(spelling)}["' \t]*[=\].]""", text)
    return f"{name}, line {text.count(chr(10), 0, found.start()) + 1}" if found else name
