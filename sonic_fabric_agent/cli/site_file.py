"""The site file: YAML, read by the declarations of the site, with every mistake and its line."""

import difflib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import MISSING
from pathlib import Path
from typing import Any

import yaml

from ..cabling.document import Value, read_yaml
from ..config.parsers import plain_key
from ..core.api.requests import Mistake, SiteExport
from ..core.model.errors import BadInput
from ..core.model.settings import Declaration, Settings, declarations
from ..core.model.site import Site
from ..core.model.site_document import Path as Keys
from ..core.model.site_document import Section, name_field, sections, to_document
from ..core.model.text import as_text, printable

VERSION = 1
MAX_VALUES = 200_000  # a few lines of anchors can stand for billions
MAX_SHOWN = 100


class SiteFile:
    """Whatever has a mistake is left out of `site`, so that the fabric can still check the rest."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[Keys, int] = {}
        self._mistakes: list[tuple[int, Keys, str]] = []
        self._budget = MAX_VALUES
        root = read_yaml(path)
        if root.empty:
            raise root.mistake("the file is empty. `fabricctl export` writes one to start from.")
        root.entries("a site file", lambda value, message: None)  # raises if it is something else altogether
        entries = self._entries(root, (), ["version", "settings", *sections(Site)])
        self._check_version(entries.pop("version", None), root)
        given = self._entries(entries.pop("settings", Value(path, 1)), ("settings",), declarations(Settings))
        values = self._values(given, ("settings",), declarations(Settings))
        self.settings = {key: as_text(value) for key, value in values.items()}
        self.site: Site = self._built(Site, entries, ())

    def check(self, found_by_fabric: Iterable[Mistake] = ()) -> None:
        """Raises BadInput with all the mistakes."""
        # One that only follows from a value's being left out would mislead.
        spoilt = {keys[:4] for _, keys, _ in self._mistakes}
        is_group_spoilt = any(keys[:1] == ("server_groups",) and len(keys) < 3 for keys in spoilt)
        theirs = (each for each in found_by_fabric if each.path[:4] not in spoilt)
        found = [(line, message) for line, _, message in self._mistakes] + [
            (self._line_of(each.path), each.message)
            for each in theirs
            if not (is_group_spoilt and each.path[-1:] == ("group",))
        ]
        lines = [printable(f"{self._path}, line {line}: {message}", 1000) for line, message in sorted(set(found))]
        if len(lines) > 1:
            more = [f"and {len(lines) - MAX_SHOWN} more."] if len(lines) > MAX_SHOWN else []
            lines = [f"The site file has {len(lines)} mistakes. Nothing was changed.", *lines[:MAX_SHOWN], *more]
        if lines:
            raise BadInput("\n".join(lines))

    def _line_of(self, keys: Keys) -> int:
        return next((self._lines[keys[:end]] for end in range(len(keys), 0, -1) if keys[:end] in self._lines), 1)

    def _note(self, value: Value, keys: Keys, message: str) -> None:
        self._mistakes.append((value.line, keys, message))

    def _check_version(self, value: Value | None, root: Value) -> None:
        if value is None:
            self._note(root, ("version",), f"the file has no version. Begin it with `version: {VERSION}`.")
        elif (text := value.text("version")) not in (str(VERSION), f"{VERSION}.0"):
            raise value.mistake(f"this release reads version {VERSION}, not {text[:20]!r}. Correct it, or upgrade.")

    def _table(self, value: Value, keys: Keys) -> dict[str, Value]:
        if not (value.empty or value.is_mapping):
            fix = "Check the indentation and the space after ':'."
            self._note(value, keys, f"{_title(keys)} must hold 'name: value' lines. {fix}")
            return {}
        table = value.entries(_title(keys), lambda twice, message: self._note(twice, keys, message))
        self._budget -= 1 + len(table)
        if self._budget < 0:
            raise value.mistake(f"the file has over {MAX_VALUES:,} values. Use globs and ranges.")
        return table

    def _entries(self, value: Value, keys: Keys, known: Iterable[str]) -> dict[str, Value]:
        entries: dict[str, Value] = {}
        for spelling, item in self._table(value, keys).items():
            key = plain_key(spelling)
            if key not in known:
                close = difflib.get_close_matches(key[:60], known, 1)
                fix = f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(known)}."
                self._note(item, keys, f"{spelling[:60]!r} is not a key of {_title(keys)}. {fix}")
            elif entries.setdefault(key, item) is not item:
                self._note(item, keys, f"{key} is already on line {entries[key].line}. Remove one of them.")
            else:
                self._lines[(*keys, key)] = item.line
        return entries

    def _values(self, entries: Mapping[str, Value], keys: Keys, known: Mapping[str, Declaration]) -> dict[str, Any]:
        values = {}
        for key, item in ((key, item) for key, item in entries.items() if key in known):
            typed = _typed(item)
            self._budget -= len(typed) if isinstance(typed, list) else 0
            try:
                if typed is None:
                    raise ValueError("Give it a value, or remove it." if item.empty else "Check the indentation.")
                values[key] = known[key].parser(typed)
            except ValueError as fix:
                shown = ("empty" if item.empty else "a table") if typed is None else repr(typed)[:80]
                self._note(item, (*keys, key), f"{key} cannot be {shown}. {fix}")
        return values

    def _built(self, cls: type, entries: Mapping[str, Value], keys: Keys, **name: str) -> Any:
        values = self._values(entries, keys, declarations(cls))
        for key, section in ((key, section) for key, section in sections(cls).items() if key in entries):
            values[key] = self._section(section, entries[key], (*keys, key))
        is_whole = all(key in values for key, each in declarations(cls).items() if each.default is MISSING)
        return cls(**name, **values) if is_whole else None

    def _read(self, cls: type, value: Value, keys: Keys, **name: str) -> Any:
        self._lines[keys], before = value.line, len(self._mistakes)
        entries = self._entries(value, keys, [*declarations(cls), *sections(cls)])
        missing = [key for key, each in declarations(cls).items() if each.default is MISSING and key not in entries]
        if missing and len(self._mistakes) == before:
            self._note(value, keys, f"this has no {' and no '.join(missing)}. Give {', '.join(declarations(cls))}.")
        return self._built(cls, entries, keys, **name)

    def _section(self, section: Section, value: Value, keys: Keys) -> Any:
        if not section.many:
            if value.empty:  # `dhcp:` alone may mean either
                self._note(
                    value, keys, f"{keys[-1]} is empty. Write `{keys[-1]}: {{}}` if that is meant, or remove it."
                )
            return self._read(section.cls, value, keys)
        if (named := name_field(section.cls)) is None:
            items = value.items("") if isinstance(value.node, yaml.SequenceNode) else [] if value.empty else [value]
            read = (self._read(section.cls, item, (*keys, str(number))) for number, item in enumerate(items))
            return tuple(filter(None, read))
        found: dict[str, Any] = {}
        for spelling, item in self._table(value, keys).items():
            try:
                name = named[1](spelling)
            except ValueError as fix:
                self._note(item, keys, f"{spelling[:60]!r} cannot stand under {keys[-1]}. {fix}")
                continue
            if name in found:
                self._note(item, keys, f"{name} is already on line {self._lines[(*keys, name)]}. Remove one of them.")
            else:
                found[name] = self._read(section.cls, item, (*keys, name), **{named[0]: name})
        return tuple(found.values())


def _title(keys: Keys) -> str:
    return next((key for key in reversed(keys) if not key.isdigit()), "a site file")


def _typed(value: Value) -> str | list[str] | None:
    """The text as it was typed, or a list of such. None for anything else."""
    with suppress(BadInput):
        if isinstance(value.node, yaml.SequenceNode):
            return [item.text("") for item in value.items("")]
        return None if value.empty else value.text("")
    return None


class _Dumper(yaml.SafeDumper):
    """Each port's declarations take one line, which suits a diff."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.Node:
        # Unquoted, a MAC is a number to some readers of YAML.
        return self.represent_scalar("tag:yaml.org,2002:str", text, style='"' if ":" in text or "*" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(export: SiteExport) -> str:
    settings = {key: getattr(export.settings, key) for key in declarations(Settings)}
    written = {key: list(v) if isinstance(v, tuple) else "none" if v is None else v for key, v in settings.items()}
    document = {"version": VERSION, "settings": written, **to_document(export.site)}
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=120)
