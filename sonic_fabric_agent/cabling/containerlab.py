"""A lab's topology, from the nodes, kinds, labels and links of a containerlab file."""

import functools
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from ..core.model.text import parse_flag, parse_mac
from ..core.model.types import Manager
from .containerlab_syntax import (
    LAB_HOST,
    NOT_BUILT,
    TWO_ENDED,
    blame,
    end_parts,
    endpoints_of,
    inherit,
    labels_of,
    link_type,
    listed_links,
    listed_nodes,
    read_topology,
    suggest,
)
from .document import Value
from .model import NO_AGENT, Cable, End, Node, Topology, default_macs, find_end, flag_top_spines
from .ports import DEFAULT_PORTS, PortSpec, read_port_file

LABELS = (
    "fabric.top-spine",
    "fabric.ports",
    "fabric.mac",
    "fabric.hostname",
    "fabric.power",
    "fabric.agent",
    "fabric.address",
    "fabric.bgp",
)
NODE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}")


def read_containerlab(path: Path | str, top_spine_globs: Iterable[str] = ()) -> Topology:
    topology = read_topology(Path(path))
    links, nodes = listed_links(topology), _nodes(topology)
    return flag_top_spines(Topology(nodes, _cables(links, nodes)), top_spine_globs)


def _nodes(topology: Value) -> dict[str, Node]:
    read_ports = functools.cache(read_port_file)
    nodes = [_node(name, entry, topology, read_ports) for name, entry in listed_nodes(topology).items()]
    macs = default_macs({node.mac for node in nodes})
    return {node.name: replace(node, mac=node.mac or next(macs)) for node in nodes}


def _node(name: str, entry: Value, topology: Value, read_ports: Callable[[Path], tuple[PortSpec, ...]]) -> Node:
    kind, labels = inherit(name, entry, topology)
    if kind in NOT_BUILT:
        raise entry.mistake(
            f"{name} is of kind '{kind}', {NOT_BUILT[kind]}, and the lab has only switches and servers. "
            "Remove it and its links, or make it a server with 'kind: linux'."
        )
    if not NODE_NAME.fullmatch(name):
        raise entry.mistake(f"'{name}' cannot name a node. Use up to 63 letters, digits, '-', '_' and '.'.")
    node = Node(name, kind == "linux", False, "", name, () if kind == "linux" else DEFAULT_PORTS, True)
    for label, value in labels.items():
        text = value.text(label)
        match label:
            case "fabric.top-spine" if not node.server:
                node = replace(node, top_spine=_flag(value, label, '"true" or "false"'))
            case "fabric.ports" if not node.server:
                with blame(value):
                    node = replace(node, ports=read_ports(value.path.parent / text.replace("\\", "/")))
            case "fabric.agent" if not node.server:
                if not text.strip():
                    raise value.mistake(
                        f'fabric.agent is empty. Write the folder of a source checkout, or "{NO_AGENT}".'
                    )
                folder = (value.path.parent / text.strip().replace("\\", "/")).absolute()
                node = replace(node, agent=NO_AGENT if text.strip().lower() == NO_AGENT else str(folder))
            case "fabric.address":
                if text.lower() not in ("none", "auto"):
                    raise value.mistake(f'fabric.address cannot be \'{text}\'. Write "none" or "auto".')
                if not node.server and value in labels_of(entry, name).values():
                    raise value.mistake(
                        f"{name} is a switch, so {label} does not apply. Remove it, or change the kind."
                    )
                node = replace(node, addressed=not node.server or text.lower() == "auto")
            case "fabric.bgp" if not node.server:
                if (manager := text.strip().lower()) not in set(Manager):
                    raise value.mistake(f"fabric.bgp cannot be '{text}'. Write {' or '.join(Manager)}.")
                node = replace(node, bgp=manager)
            case "fabric.power":
                node = replace(node, powered=_flag(value, label, '"on" or "off"'))
            case "fabric.mac":
                node = replace(node, mac=_mac(value))
            case "fabric.hostname":
                if not (text.isprintable() and 0 < len(text.encode()) < 64):
                    raise value.mistake(f"'{text}' cannot be a hostname. Use one line of 1 to 63 characters.")
                node = replace(node, hostname=text)
            case _ if label not in LABELS:
                raise value.mistake(f"there is no label '{label}'. {suggest(label, LABELS)}")
            # A server may inherit a switch's labels from the defaults, but must not be given them.
            case _ if value in labels_of(entry, name).values() and parse_flag(text) is not False:
                raise value.mistake(f"{name} is a server, so {label} does not apply. Remove it, or change the kind.")
    return node


def _flag(value: Value, label: str, choices: str) -> bool:
    flag = parse_flag(value.text(label))
    if flag is None:
        raise value.mistake(f"{label} is '{value.text(label)}'. Write {choices}.")
    return flag


def _mac(value: Value) -> str:
    text = value.text("fabric.mac")
    mac = parse_mac(text)
    if mac is None:
        raise value.mistake(f"'{text}' is not a MAC address. Write six bytes, such as 02:00:00:00:01:00.")
    if int(mac[:2], 16) & 1 or mac == "00:00:00:00:00:00":
        raise value.mistake(f"{mac} is multicast or zero, so no port can have it. Start it with 02.")
    return mac


def _cables(links: Iterable[Value], nodes: Mapping[str, Node]) -> tuple[Cable, ...]:
    cables = []
    used: dict[End, int] = {}
    for link in links:
        if (kind := link_type(link)) not in TWO_ENDED:
            raise link.mistake(f"a '{kind}' link does not join two nodes. Remove it, or make it a 'veth' link.")
        endpoints = endpoints_of(link)
        ends = [_end(endpoint, nodes) for endpoint in endpoints]
        for end, endpoint in zip(ends, endpoints, strict=True):
            if end in used:
                raise endpoint.mistake(f"{end} already has the cable on line {used[end]}. Use another port.")
            used[end] = endpoint.line
        cables.append(Cable(*ends))
    return tuple(cables)


def _end(endpoint: Value, nodes: Mapping[str, Node]) -> End:
    name, port = end_parts(endpoint)
    if name in LAB_HOST and name not in nodes:
        raise endpoint.mistake(f"'{name}' leads out of the lab, which has no way outside. Remove this link.")
    with blame(endpoint):
        return find_end(nodes, f"{name}:{port}")
