"""The tables of agent.toml, and its commented sample."""

import json
from collections.abc import Iterator, Mapping

from ..core.model.config import Edge, LocalConfig
from ..core.model.settings import Declaration, Settings, declarations

LOCAL_KEYS = declarations(LocalConfig)
FABRIC_KEYS = declarations(Settings)
EDGE_KEYS = declarations(Edge)

_PREFACE = """\
# /host/fabric-agent/agent.toml
#
# A leaf needs no such file. Each line below shows the default, or an example where there is none; remove the # to
# change it. The agent follows the file while it runs, and keeps its last good settings if there is a mistake.
# `sonic-fabric-agent --check` finds mistakes."""
_EDGE = """\
# A port that faces a router outside the fabric. Repeat the table for another port, or for IPv6 on the same one.
#[[edge]]"""
_FABRIC = """\
# These count only on the top spine that founds the fabric. After that, use `fabricctl settings`.
[fabric]"""


def shown_value(declaration: Declaration) -> str:
    """The example or the default, as TOML."""
    value = declaration.default if declaration.example is None else declaration.example
    return json.dumps("none" if value is None else value, default=sorted)


def sample() -> str:
    paragraphs = _PREFACE, *_lines(LOCAL_KEYS), _EDGE, *_lines(EDGE_KEYS), _FABRIC, *_lines(FABRIC_KEYS)
    return "\n\n".join(paragraphs) + "\n"


def _lines(table: Mapping[str, Declaration]) -> Iterator[str]:
    return (f"# {declaration.help}\n#{name} = {shown_value(declaration)}" for name, declaration in table.items())
