"""The links of a containerlab file. Unlike a lab, a plan leaves it to the real switches which ports there are."""

from collections.abc import Mapping
from pathlib import Path

from ...core.model.text import some
from ..containerlab import endpoints_of, link_type, listed_nodes
from ..document import Value, read_yaml
from .model import Plan, PlannedCable, PlannedEnd

_LAB_HOST = ("host", "mgmt-net", "macvlan")  # containerlab's names for the machine that it runs on


def read_links(path: Path) -> Plan:
    topology = read_yaml(path).get("topology", "the file")
    nodes = listed_nodes(topology)
    cables, skipped = [], []
    for link in topology.get("links", "'topology'").items("'links'"):
        if link_type(link) != "veth":
            skipped.append(link.line)
            continue
        ends = [_end(endpoint, nodes) for endpoint in endpoints_of(link)]
        if ends[0] and ends[1]:
            cables.append(PlannedCable(link.line, (ends[0], ends[1])))
        else:
            skipped.append(link.line)
    return Plan(path, tuple(cables), tuple(skipped))


def _end(endpoint: Value, nodes: Mapping[str, Value]) -> PlannedEnd | None:
    if endpoint.is_mapping:
        name, port = (endpoint.get(key, "an endpoint").text(f"'{key}'") for key in ("node", "interface"))
    else:
        name, _, port = (part.strip() for part in endpoint.text("an endpoint").partition(":"))
    if not (name and port):
        raise endpoint.mistake("this end is incomplete. Write \"NODE:PORT\", or give it 'node' and 'interface'.")
    if name not in nodes:
        if name in _LAB_HOST:
            return None
        raise endpoint.mistake(f"there is no node '{name}'. Use one of: {some(list(nodes))}.")
    labels = nodes[name].get("labels", f"node {name}").entries("'labels'")
    known_as = (labels[label].text(label) for label in ("fabric.mac", "fabric.hostname") if label in labels)
    return PlannedEnd(name, port, tuple(known_as))
