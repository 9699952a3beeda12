"""agent.toml."""

import difflib
import re
import tomllib
from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any

from netaddr import AddrFormatError, IPNetwork, valid_ipv4, valid_ipv6

from ..core.addressing import overlap
from ..core.errors import BadInput
from ..core.facts import LocalSettings
from ..core.model import Settings
from ..core.text import parse_flag, printable
from ..core.values import slot_of

FOLDER = "/host/fabric-agent"
SETTINGS_FILE = "agent.toml"
KEY_FILE = "fabric.key"
VERSION = 1

Reader = Callable[[Any], Any]  # raises ValueError with the fix


def _flag(value: object) -> bool:
    if (flag := parse_flag(value)) is None:
        raise ValueError("Write true or false.")
    return flag


def _whole(low: int, high: int) -> Reader:
    def read(value: object) -> int:
        digits = re.fullmatch(r"([0-9]{1,9})(\.0+)?", str(value).strip())
        if not digits or not low <= int(digits[1]) <= high:
            raise ValueError(f"Write a whole number from {low} to {high}.")
        return int(digits[1])

    return read


def _version(value: object) -> int:
    if str(value).strip() != str(VERSION):
        raise ValueError(f"This agent reads version {VERSION}; upgrade it.")
    return VERSION


def _items(value: object) -> list[str]:
    return [str(item).strip() for item in value] if isinstance(value, list) else str(value).replace(",", " ").split()


def _ports(value: object) -> frozenset[str]:
    ports = frozenset(item.capitalize() for item in _items(value))
    if any(slot_of(port) is None for port in ports):
        raise ValueError('Write port names, not aliases, such as ["Ethernet0", "Ethernet4"].')
    return ports


def _prefix(text: object, version: int, longest: int, example: str) -> str:
    spelling = str(text).strip()
    try:
        network = IPNetwork(spelling, version=version)
    except (AddrFormatError, ValueError):
        network = None
    if network is None or "/" not in spelling or not 8 <= network.prefixlen <= longest:
        raise ValueError(f'Write an IPv{version} prefix from /8 to /{longest}, such as "{example}".')
    if network.ip != network.network:
        raise ValueError(f'It has host bits set; did you mean "{network.cidr}"?')
    if any(overlap(str(network), special) for special in _SPECIAL):
        raise ValueError(f'These addresses cannot be routed. Use private ones, such as "{example}".')
    return str(network)


_SPECIAL = ("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3", "::/8", "fe80::/10", "ff00::/8")


def _pools(example: str) -> Reader:
    def read(value: object) -> tuple[str, ...]:
        pools = tuple(_prefix(item, 4, 30, example) for item in _items(value) or [""])
        if any(overlap(*pair) for pair in combinations(pools, 2)):
            raise ValueError("The pools overlap; remove one.")
        return pools

    return read


def _listen_address(value: object) -> tuple[str, int]:
    host, _, port = str(value).strip().rpartition(":")
    host = host.strip("[]")
    if not (
        host and (valid_ipv6(host) or valid_ipv4(host)) and re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 65536
    ):
        raise ValueError('Write an address and a port, such as "192.0.2.7:9179" or "[::]:9179".')
    return host, int(port)


LOCAL_KEYS: dict[str, Reader] = {
    "version": _version,
    "top_spine": _flag,
    "top_spine_count": _whole(1, 1024),
    "server_wait": _whole(1, 86400),
    "exclude_ports": _ports,
    "paused": _flag,
    "take_over": _flag,
    "metrics_listen": _listen_address,
}
FABRIC_KEYS: dict[str, Reader] = {
    "pools_v4": _pools("100.64.0.0/10"),
    "loopback_pools": _pools("100.127.0.0/16"),
    "ipv6": _flag,
    "pool_v6": lambda value: _prefix(value, 6, 62, "fd12:3456:789a::/48"),
    "shared_top_asn": _flag,
    "bgp_keepalive": _whole(1, 21845),
    "bgp_holdtime": _whole(3, 65535),
}


def as_toml(text: str) -> str:
    """The text with the booleans that TOML refuses (True, yes, off) spelt its way."""
    return re.sub(
        r"(?im)^([^#=\n]+=[ \t]*)(true|false|yes|no|on|off)(?=[ \t]*(#|$))",
        lambda match: match[1] + str(parse_flag(match[2])).lower(),
        text,
    )


def parse_settings(text: str, name: str) -> LocalSettings:
    try:
        document = tomllib.loads(as_toml(text) + "\n")  # so that an error on the last line has a number too
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        fix = 'Write one `name = value` a line, each name once, and text in "straight quotes".'
        raise BadInput(f"{name}: {printable(str(error))}. {fix}") from None
    tables = [key for key, value in document.items() if key.lower() == "fabric" and isinstance(value, dict)]
    fabric = _read_table(document.pop(tables[0]) if tables else {}, FABRIC_KEYS, text, name)
    local = _read_table(document, LOCAL_KEYS, text, name)
    local.pop("version", None)
    settings = Settings(**fabric)
    if settings.bgp_holdtime < 3 * settings.bgp_keepalive:
        place = _place("bgp_holdtime" if "bgp_holdtime" in fabric else "bgp_keepalive", text, name)
        raise BadInput(f"{place}: bgp_holdtime is too short. Make it {3 * settings.bgp_keepalive} or more.")
    return LocalSettings(**local, fabric=settings, fabric_keys=tuple(fabric))


def plain_key(spelling: str) -> str:
    return spelling.lower().replace("-", "_")


def _read_table(table: Mapping[str, Any], readers: Mapping[str, Reader], text: str, name: str) -> dict[str, Any]:
    values = {}
    for spelling, value in table.items():
        key, place = plain_key(spelling), _place(spelling, text, name)
        if key not in readers:
            raise BadInput(f"{place}: {printable(spelling, 60)!r} is not a setting here. {_suggestion(key, readers)}")
        if key in values:
            raise BadInput(f"{place}: {key} is set twice. Remove one.")
        try:
            values[key] = readers[key](value)
        except ValueError as fix:
            raise BadInput(f"{place}: {key} cannot be {printable(repr(value), 80)}. {fix}") from None
    return values


def _suggestion(key: str, readers: Mapping[str, Reader]) -> str:
    if key in LOCAL_KEYS:
        return "Move it above the [fabric] line."
    if key in FABRIC_KEYS:
        return "Move it below a [fabric] line."
    close = difflib.get_close_matches(key, [*readers, "fabric"], 1)
    return f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(readers)}."


def _place(spelling: str, text: str, name: str) -> str:
    found = re.search(rf"""(?im)^[ \t\["']*(fabric\.)?{re.escape(spelling)}["' \t]*[=\].]""", text)
    return f"{name}, line {text.count(chr(10), 0, found.start()) + 1}" if found else name
