"""A site as the nested tables of its file, and the difference between two."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from enum import Enum
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

from .parsers import Parser
from .settings import declarations
from .site import Site

Path = tuple[str, ...]  # the keys that lead to a value. An item of a list has its number, from 0


@dataclass(frozen=True)
class Section:
    cls: type
    many: bool  # a table of entries if the class has a name, and otherwise a list
    help: str


@cache
def sections(cls: type) -> dict[str, Section]:
    hints = get_type_hints(cls)
    return {
        each.name: Section(get_args(hints[each.name])[0], get_origin(hints[each.name]) is tuple, help_)
        for each in fields(cls)
        if (help_ := each.metadata.get("section"))
    }


@cache
def name_field(cls: type) -> tuple[str, Parser] | None:
    return next(((each.name, each.metadata["name"]) for each in fields(cls) if "name" in each.metadata), None)


def parts(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """The value, and every dataclass inside it."""
    yield path, value
    cls: type = type(value)
    for key, section in sections(cls).items():
        inner, named = getattr(value, key), name_field(section.cls)
        if not section.many:
            yield from parts(inner, (*path, key)) if inner else ()
            continue
        for number, item in enumerate(inner):
            yield from parts(item, (*path, key, getattr(item, named[0]) if named else str(number)))


def to_document(value: Any, *, nested: bool = True) -> dict[str, Any]:
    """A field that has its default is left out, unless that has a word of its own."""
    cls: type = type(value)
    document: dict[str, Any] = {}
    for key in (each.name for each in fields(cls)):
        item = getattr(value, key)
        if declaration := declarations(cls).get(key):
            written = declaration.written(item) if declaration.written else item
            if written != declaration.default:
                document[key] = _plain(written)
        elif (section := sections(cls).get(key)) and item and nested:
            named = name_field(section.cls)
            if not section.many:
                document[key] = to_document(item)
            elif named:
                document[key] = {getattr(each, named[0]): to_document(each) for each in item}
            else:
                document[key] = [to_document(each) for each in item]
    return document


def _plain(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value.value if isinstance(value, Enum) else value


def site_lines(old: Site, new: Site) -> Iterator[str]:
    """A line for each thing that one declares, and the other does not or does otherwise."""
    before, after = _declarations(old), _declarations(new)
    for what in (*after, *(what for what in before if what not in after)):
        if what not in after:
            yield f"{what} is no longer declared; it was {before[what]}."
        elif what not in before:
            yield f"{what} is declared as {after[what]}."
        elif before[what] != after[what]:
            yield f"{what} changes from {before[what]} to {after[what]}."


def _declarations(site: Site) -> dict[str, str]:
    document = to_document(site)
    found = {"DHCP": document["dhcp"]} if "dhcp" in document else {}
    found |= {f"Server group {name}": group for name, group in document.get("server_groups", {}).items()}
    for name, entry in document.get("switches", {}).items():
        ports = entry.pop("ports", {})
        found |= {f"Switch {name}": entry} if entry or not ports else {}
        found |= {f"{name}:{port}": rule for port, rule in ports.items()}
    return {what: json.dumps(value).replace('"', "") for what, value in found.items()}
