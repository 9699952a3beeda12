"""Cables as the edges of a Graphviz graph, as Cumulus PTM has them: "spine1":"swp1" -- "leaf1":"swp49".

Only edges matter, and a mistake must name its line, which the DOT libraries do not keep.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ..files import mistake
from .model import Plan, PlannedCable, PlannedEnd

_TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\n]*|\#[^\n]*|/\*.*?\*/)
    | "(?P<quoted>(?:[^"\\\n]|\\.)*)"
    | (?P<html><(?:[^<>]|<[^<>]*>)*>)
    | (?P<edge>--|->)
    | (?P<word>(?:[\w.]|-(?![->])|/(?![/*]))+)
    | (?P<sign>[][{}:;,=])""",
    re.VERBOSE | re.DOTALL,
)
_COMPASS_POINT = re.compile(r"(^|:)([ns][ew]?|[ewc_])$")  # says only where to draw the edge
_EXAMPLE = '"spine1":"Ethernet0" -- "leaf1":"Ethernet0"'


class _Token(NamedTuple):
    kind: str  # "name", "edge", "end", or the sign itself
    text: str
    line: int


def read_graph(path: Path, text: str) -> Plan:
    return Plan(path, tuple(_Parser(path, text).cables()))


def _tokens(path: Path, text: str) -> Iterator[_Token]:
    line, place = 1, 0
    while place < len(text):
        match = _TOKEN.match(text, place)
        if match is None:
            raise mistake(path, line, f"{text[place]} is out of place. Put names in straight quotes: {_EXAMPLE}.")
        if match.lastgroup == "quoted":
            yield _Token("name", re.sub(r'\\(["\\])|\\\n', r"\1", match["quoted"]).strip(), line)
        elif match.lastgroup != "skip":
            kind = {"edge": "edge", "sign": match[0]}.get(str(match.lastgroup), "name")
            yield _Token(kind, match[0], line)
        line, place = line + match[0].count("\n"), match.end()
    yield _Token("end", "the end of the file", line)


class _Parser:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._tokens = deque(_tokens(path, text))

    def cables(self) -> Iterator[PlannedCable]:
        depth = 0
        while not (depth == 0 and self._take("end")):
            if self._take("{"):
                depth += 1
            elif depth and self._take("}"):
                depth -= 1
            elif not (self._take(";") or self._take(",")):
                yield from self._statement()

    def _statement(self) -> Iterator[PlannedCable]:
        """Keywords, nodes and settings come through here too, as statements with no edge."""
        line = self._tokens[0].line
        ends = [self._end()]
        if self._take("="):
            self._expect("name")
        while self._take("edge"):
            ends.append(self._end())
        attributes = self._attributes()
        for tail, head in pairwise(ends):
            near, far = _with_port(*tail, attributes, "tail"), _with_port(*head, attributes, "head")
            if not (near.node and near.port and far.node and far.port):
                raise mistake(self._path, line, f"this edge lacks a node or a port. Write it as {_EXAMPLE}.")
            yield PlannedCable(line, (near, far))

    def _end(self) -> tuple[str, str]:
        parts = [self._expect("name")]
        while self._take(":"):
            parts.append(self._expect("name"))
        return parts[0], parts[1] if len(parts) > 1 else ""

    def _attributes(self) -> dict[str, str]:
        attributes = {}
        while self._take("["):
            while not self._take("]"):
                key = self._expect("name")
                attributes[key] = self._expect("name") if self._take("=") else ""
                _ = self._take(",") or self._take(";")
        return attributes

    def _take(self, kind: str) -> _Token | None:
        return self._tokens.popleft() if self._tokens[0].kind == kind else None

    def _expect(self, kind: str) -> str:
        if token := self._take(kind):
            return token.text
        _, text, line = self._tokens[0]
        raise mistake(self._path, line, f"{text} is out of place. Close every bracket, and write edges as {_EXAMPLE}.")


def _with_port(node: str, port: str, attributes: dict[str, str], side: str) -> PlannedEnd:
    spellings = (_COMPASS_POINT.sub("", text) for text in (port, attributes.get(f"{side}port", "")))
    port = next(filter(None, spellings), attributes.get(f"{side}label", ""))
    if not port and ":" in node:  # "spine1:Ethernet0" in one pair of quotes
        node, _, port = node.rpartition(":")
    return PlannedEnd(node.strip(), port.strip())
