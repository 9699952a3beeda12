"""The links of a containerlab file. Unlike a lab, a plan leaves it to the real switches which ports there are."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ...core.model.text import some
from ..containerlab_syntax import (
    LAB_HOST,
    NOT_DEVICES,
    TWO_ENDED,
    end_parts,
    endpoints_of,
    inherit,
    link_type,
    listed_links,
    listed_nodes,
    read_topology,
)
from ..document import Value
from .model import Plan, PlannedCable, PlannedEnd, Unchecked


def read_links(path: Path) -> Plan:
    topology = read_topology(path)
    nodes = {name: PlannedEnd(name, "", unchecked=Unchecked.NO_DEVICE) for name in LAB_HOST}
    nodes |= {name: _node(name, entry, topology) for name, entry in listed_nodes(topology).items()}
    cables = []
    for link in listed_links(topology):
        if (kind := link_type(link)) in TWO_ENDED:
            near, far = (_end(endpoint, nodes) for endpoint in endpoints_of(link))
        else:
            near, far = _end(link.get("endpoint", "a link"), nodes), PlannedEnd(kind, "", unchecked=Unchecked.NO_DEVICE)
        cables.append(PlannedCable(link.line, (near, far)))
    return Plan(path, tuple(cables))


def _node(name: str, entry: Value, topology: Value) -> PlannedEnd:
    """What all the ends on a node have in common."""
    kind, labels = inherit(name, entry, topology)
    known_as = tuple(labels[label].text(label) for label in ("fabric.mac", "fabric.hostname") if label in labels)
    return PlannedEnd(
        name, "", known_as, unchecked=Unchecked.NO_DEVICE if kind in NOT_DEVICES else None, is_server=kind == "linux"
    )


def _end(endpoint: Value, nodes: Mapping[str, PlannedEnd]) -> PlannedEnd:
    name, port = end_parts(endpoint)
    if name not in nodes:
        known = some([name for name in nodes if name not in LAB_HOST])
        raise endpoint.mistake(f"there is no node '{name}'. Use one of: {known}.")
    return replace(nodes[name], port=port)
