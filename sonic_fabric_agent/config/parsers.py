"""Parsing agent.toml as people write it. A mistake names the line and the fix."""

import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..core.model.checks import EDGE_CLASH, check_edge, check_settings, edges_clash
from ..core.model.config import Edge, LocalConfig
from ..core.model.errors import BadInput
from ..core.model.settings import Declaration, Settings
from ..core.model.site import PortRule
from ..core.model.site_rules import ambiguity
from ..core.model.text import parse_flag, printable
from .schema import EDGE_KEYS, FOUNDING_KEYS, LOCAL_KEYS, PORT_KEYS


def as_toml(text: str) -> str:
    """The text with the booleans that TOML refuses (True, yes, off) spelt its way."""
    return re.sub(
        r"(?im)^([^#=\n]+=[ \t]*)(true|false|yes|no|on|off)(?=[ \t]*(#|$))",
        lambda match: match[1] + str(parse_flag(match[2])).lower(),
        text,
    )


def parse_settings(text: str, name: str) -> LocalConfig:
    if endless := re.search(r"(?m)^[^#\n]*?\b[0-9][0-9A-Fa-fxo_]{100}", text):  # Python refuses to convert or print it
        line = text.count("\n", 0, endless.start()) + 1
        raise BadInput(f"{name}, line {line}: this number is far too long. No setting has more than 10 digits.")
    try:
        document = tomllib.loads(as_toml(text) + "\n")  # so that an error on the last line has a number too
    except (ValueError, RecursionError) as error:
        fix = 'Write one `name = value` a line, each name once, and text in "straight quotes".'
        raise BadInput(f"{name}: {printable(str(error))}. {fix}") from None
    tables = [key for key, value in document.items() if key.lower() == "fabric" and isinstance(value, dict)]
    fabric = _read_table(document.pop(tables[0]) if tables else {}, FOUNDING_KEYS, text, name)
    edges = _read_edges(_take_tables(document, "edge", EDGE_KEYS, text, name))
    ports = _read_ports(_take_tables(document, "port", PORT_KEYS, text, name))
    local = _read_table(document, LOCAL_KEYS, text, name)
    settings = Settings(**fabric)
    try:
        check_settings(settings)
    except ValueError as fix:
        place = _place("bgp_holdtime" if "bgp_holdtime" in fabric else "bgp_keepalive", text, name)
        raise BadInput(f"{place}: {fix}") from None
    return LocalConfig(
        **local,
        edges=edges,
        fabric=settings,
        fabric_keys=tuple(fabric),
        ports=ports,
        says_top_spine="top_spine" in local,
    )


def parse_known_settings(text: str) -> LocalConfig:
    """For a file that some release has found sound. What only a later one can read is passed over."""

    def known(table: object, keys: Mapping[str, Declaration]) -> dict[str, Any]:
        read = {}
        for spelling, value in table.items() if isinstance(table, dict) else ():
            with suppress(KeyError, ValueError):
                read[plain_key(spelling)] = keys[plain_key(spelling)].parser(value)
        return read

    document = {plain_key(spelling): value for spelling, value in tomllib.loads(as_toml(text)).items()}
    fabric = known(document.get("fabric"), FOUNDING_KEYS)
    edges = (known(table, EDGE_KEYS) for table in _listed(document.get("edge")))
    ports = (known(table, PORT_KEYS) for table in _listed(document.get("port")))
    return LocalConfig(
        **known(document, LOCAL_KEYS),
        edges=tuple(Edge(**edge) for edge in edges if edge.keys() == EDGE_KEYS.keys()),
        fabric=Settings(**fabric),
        fabric_keys=tuple(fabric),
        ports=tuple(PortRule(**port) for port in ports if "ports" in port),
        says_top_spine="top_spine" in document,
    )


def _listed(tables: object) -> list[object]:
    return tables if isinstance(tables, list) else [tables]


def _take_tables(
    document: dict[str, Any], key: str, known: Mapping[str, Declaration], text: str, name: str
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each [[key]] table, with its place in the file."""
    tables: object = next((document.pop(spelling) for spelling in list(document) if spelling.lower() == key), [])
    starts = [match.start() for match in re.finditer(rf"(?im)^[ \t]*\[+[ \t]*{key}[ \t]*\]", text)]
    for number, table in enumerate(_listed(tables)):
        start = starts[number] if number < len(starts) else 0
        own_text = "\n" * text.count("\n", 0, start) + text[start:]  # so that lines are found in this table
        yield _place(key, own_text, name), _read_table(table, known, own_text, name) if isinstance(table, dict) else {}


def _read_ports(tables: Iterator[tuple[str, dict[str, Any]]]) -> tuple[PortRule, ...]:
    rules: list[PortRule] = []
    for place, fields in tables:
        if "ports" not in fields:
            raise BadInput(f"{place}: this table names no ports. Under [[port]], give {', '.join(PORT_KEYS)}.")
        rule = PortRule(**fields)
        if clash := next((other for other in rules if ambiguity(other, rule)), None):
            raise BadInput(f"{place}: these ports overlap {clash.ports}, with other values. Give each port one value.")
        rules.append(rule)
    return tuple(rules)


def _read_edges(tables: Iterator[tuple[str, dict[str, Any]]]) -> tuple[Edge, ...]:
    edges: list[Edge] = []
    for place, fields in tables:
        if missing := [key for key in EDGE_KEYS if key not in fields]:
            raise BadInput(f"{place}: this edge has no {missing[0]}. Under [[edge]], give {', '.join(EDGE_KEYS)}.")
        edge = Edge(**fields)
        try:
            check_edge(edge)
        except ValueError as error:
            raise BadInput(f"{place}: {error}") from None
        for other in edges:
            if edges_clash(other, edge, same_port=other.port == edge.port):
                raise BadInput(f"{place}: this edge clashes with that of {other.port}. {EDGE_CLASH}")
        edges.append(edge)
    return tuple(edges)


def plain_key(spelling: str) -> str:
    return spelling.lower().replace("-", "_")


def _read_table(table: Mapping[str, Any], known: Mapping[str, Declaration], text: str, name: str) -> dict[str, Any]:
    read = {}
    for spelling, value in table.items():
        key, place = plain_key(spelling), _place(spelling, text, name)
        if key not in known:
            raise BadInput(f"{place}: {printable(spelling, 60)!r} is not a setting here. {_suggestion(key, known)}")
        if key in read:
            raise BadInput(f"{place}: {key} is set twice. Remove one.")
        try:
            read[key] = known[key].parser(value)
        except ValueError as fix:
            raise BadInput(f"{place}: {key} cannot be {printable(repr(value), 80)}. {fix}") from None
    return read


def _suggestion(key: str, known: Mapping[str, Declaration]) -> str:
    if key in LOCAL_KEYS:
        return "Move it above the first line in [brackets]."
    if key in FOUNDING_KEYS:
        return "Move it below a [fabric] line."
    close = difflib.get_close_matches(key, [*known, "fabric", "edge", "port"], 1)
    return f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(known)}."


def _place(spelling: str, text: str, name: str) -> str:
    found = re.search(rf"""(?im)^[ \t\["']*(fabric\.)?{re.escape(spelling)}["' \t]*[=\].]""", text)
    return f"{name}, line {text.count(chr(10), 0, found.start()) + 1}" if found else name
