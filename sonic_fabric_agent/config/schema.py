"""The tables of agent.toml, and its commented sample."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import MISSING

from ..core.model.config import Edge, LocalConfig
from ..core.model.port_settings import FIELDS
from ..core.model.settings import Declaration, Settings, declarations
from ..core.model.site import PortRule
from ..core.model.site_parsers import read_port_ranges

LOCAL_KEYS = declarations(LocalConfig)
FABRIC_KEYS = declarations(Settings)
# metrics_listen is left out, because it is also a key of the switch itself.
FOUNDING_KEYS = {name: each for name, each in FABRIC_KEYS.items() if name not in LOCAL_KEYS}
EDGE_KEYS = declarations(Edge)
PORT_KEYS = {
    "ports": Declaration(read_port_ranges, MISSING, "A port, or a range of them.", "Ethernet0-Ethernet12"),
    **{name: declarations(PortRule)[name] for name in FIELDS},
}

_PREFACE = """\
# /host/fabric-agent/agent.toml
#
# A leaf needs no such file. Each line below shows the default, or an example where there is none; remove the # to
# change it. The agent follows the file while it runs, and keeps its last good settings if there is a mistake.
# `sonic-fabric-agent --check` finds mistakes."""
_EDGE = """\
# A port that faces a router outside the fabric. Repeat the table for another port, or for IPv6 on the same one.
#[[edge]]"""
_PORT = """\
# Settings that ports need before any link can bring the site file. Repeat the table for other ports. It needs level 2.
#[[port]]"""
_FABRIC = """\
# These count only on the top spine that founds the fabric. After that, use `fabricctl settings`.
[fabric]"""


def shown_value(declaration: Declaration) -> str:
    """The example or the default, as TOML."""
    value = declaration.default if declaration.example is None else declaration.example
    return json.dumps("none" if value is None else value, default=sorted)


def sample() -> str:
    tables = (_PREFACE, LOCAL_KEYS), (_EDGE, EDGE_KEYS), (_PORT, PORT_KEYS), (_FABRIC, FOUNDING_KEYS)
    paragraphs = (paragraph for head, keys in tables for paragraph in (head, *_lines(keys)))
    return "\n\n".join(paragraphs) + "\n"


def _lines(table: Mapping[str, Declaration]) -> Iterator[str]:
    return (f"# {declaration.help}\n#{name} = {shown_value(declaration)}" for name, declaration in table.items())
