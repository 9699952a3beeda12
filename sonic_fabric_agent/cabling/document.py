"""YAML in which every value is the text that was typed, and knows its line.

YAML's own types would turn the MAC 02:00:00:00:01:00 into a base-60 number and a node called `no` into False.
"""

import difflib
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from ..core.model.errors import BadInput
from .files import mistake, read_text

LARGEST = 4 << 20  # YAML is slow to parse
NULL = "tag:yaml.org,2002:null"
MERGE = "tag:yaml.org,2002:merge"

FIXES = {"'\\t'": "Use spaces, not tabs.", "'`'": "Remove the ``` lines that were pasted with it."}

Note = Callable[["Value", str], None]


@dataclass(frozen=True)
class Value:
    path: Path
    line: int
    node: yaml.Node | None = None

    @property
    def empty(self) -> bool:
        return self.node is None or self.node.tag == NULL

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def mistake(self, message: str) -> BadInput:
        return mistake(self.path, self.line, message)

    def text(self, what: str) -> str:
        if self.empty:
            return ""
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.mistake(f"{what} must be a single value. Put it in quotes.")
        return str(self.node.value).strip()

    def kind(self, special: Sequence[str]) -> str:
        """In lower case. Any kind is allowed, so a slip in one of the special ones would change its meaning unseen."""
        typed = self.text("'kind'")
        kind = unicodedata.normalize("NFKC", typed).lower()
        spellings = {name.lower(): name for name in special}
        if kind not in spellings and (close := difflib.get_close_matches(kind, spellings, n=1, cutoff=0.8)):
            raise self.mistake(f"there is no kind '{typed}'. Write '{spellings[close[0]]}'.")
        return kind

    def items(self, what: str) -> list["Value"]:
        if self.empty:
            return []
        if not isinstance(self.node, yaml.SequenceNode):
            raise self.mistake(f"{what} must be a list. Start each entry with '- ', or write [a, b].")
        return [self._at(node, node) for node in self.node.value]

    def entries(self, what: str, note: Note | None = None) -> dict[str, "Value"]:
        """A name that comes twice is a mistake. `note` is told of it, in place of raising it."""
        return self._entries(what, 0, set(), note)

    def _entries(self, what: str, depth: int, seen: set[tuple[int, int]], note: Note | None) -> dict[str, "Value"]:
        # A mapping that is merged again adds nothing, and a few lines can merge one a billion times.
        if self.empty or (id(self.node), depth) in seen:
            return {}
        seen.add((id(self.node), depth))
        if not isinstance(self.node, yaml.MappingNode):
            raise self.mistake(f"{what} must hold 'name: value' lines. Check the indentation and the space after ':'.")
        if depth > 8:
            raise self.mistake("the '<<' merges here go too deep, or in a circle. Write the values out.")
        merged: dict[str, Value] = {}
        own: dict[str, Value] = {}
        for key, node in self.node.value:
            value = self._at(key, node)
            if key.tag == MERGE:
                for source in [value] if value.is_mapping else value.items("a '<<' merge"):
                    merged = source._entries("a '<<' merge", depth + 1, seen, note) | merged
                continue
            name = self._at(key, key).text("a name")
            if own.setdefault(name, value) is not value:
                twice = f"'{name}' is already on line {own[name].line}. Rename or remove one of them."
                if note is None:
                    raise value.mistake(twice)
                note(value, twice)
        return merged | own

    def get(self, key: str, what: str) -> "Value":
        return self.entries(what).get(key, Value(self.path, self.line))

    def _at(self, place: yaml.Node, node: yaml.Node) -> "Value":
        return Value(self.path, place.start_mark.line + 1, node)


def read_yaml(path: Path) -> Value:
    roots = read_documents(path)
    if len(roots) > 1:
        raise roots[1].mistake("a second document starts here. Keep one in a file.")
    return Value(path, 1, roots[0].node if roots else None)


def read_documents(path: Path) -> list[Value]:
    text = read_text(path, LARGEST)
    try:
        roots = [root for root in yaml.compose_all(text, yaml.SafeLoader) if root.tag != NULL]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        problem = str(error.problem)
        fix = next(
            (fix for sign, fix in FIXES.items() if sign in problem), "Check the indentation and quotes up to here."
        )
        raise mistake(path, mark.line + 1 if mark else 1, f"this is not valid YAML ({problem}). {fix}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise mistake(path, line, "there is a control character. Type the line again.") from None
    except (RecursionError, ValueError, OverflowError):
        raise mistake(path, 1, "this is not valid YAML. Check its brackets and backslashes.") from None
    return [Value(path, root.start_mark.line + 1, root) for root in roots]
