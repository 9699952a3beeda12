"""The parts of a containerlab file that labs and cabling plans share. Nothing that it names is run."""

import difflib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.model.errors import BadInput
from .document import Value, read_yaml
from .limits import MAX_CABLES, MAX_NODES, check_size

SECTIONS = ("nodes", "links", "kinds", "groups", "defaults")

NOT_DEVICES = {
    "bridge": "a Linux bridge",
    "ovs-bridge": "an Open vSwitch bridge",
    "host": "the machine that runs containerlab",
    "k8s-kind": "a Kubernetes cluster",
}
NOT_BUILT = NOT_DEVICES | {"ext-container": "a container that something else has made"}
LAB_HOST = ("host", "mgmt-net", "macvlan")  # written as nodes in a link, for the machine that containerlab runs on
TWO_ENDED = ("veth", "veth-stitch", "brief")
LINK_TYPES = (*TWO_ENDED, *LAB_HOST, "vxlan", "vxlan-stitch", "dummy")


def read_topology(path: Path) -> Value:
    root = read_yaml(path)
    topology = root.get("topology", "the file")
    for key, value in root.entries("the file").items():
        if key in SECTIONS:
            raise value.mistake(f"'{key}' belongs inside 'topology'. Indent it.")
    for key, value in topology.entries("'topology'").items():
        # containerlab skips keys that start with x-, which exist to hold anchors.
        if key not in SECTIONS and not key.startswith("x-"):
            raise value.mistake(f"'topology' has no section '{key}'. {suggest(key, SECTIONS)}")
    return topology


def listed_nodes(topology: Value) -> dict[str, Value]:
    if listed := topology.get("nodes", "'topology'").entries("'nodes'"):
        with blame(topology):
            check_size("this topology", len(listed), "nodes", MAX_NODES)
        return listed
    raise topology.mistake("there are no nodes. List them under 'topology:' and 'nodes:', as containerlab does.")


def listed_links(topology: Value) -> list[Value]:
    links = topology.get("links", "'topology'").items("'links'")
    with blame(topology):
        check_size("this topology", len(links), "links", MAX_CABLES)
    return links


def link_type(link: Value) -> str:
    kind = link.get("type", "a link").text("a link's type").lower() or "veth"
    if kind not in LINK_TYPES:
        raise link.mistake(f"there is no link type '{kind}'. {suggest(kind, LINK_TYPES)}")
    return kind


def endpoints_of(link: Value) -> list[Value]:
    endpoints = link.get("endpoints", "a link").items("'endpoints'")
    if len(endpoints) != 2:
        raise link.mistake('a link needs two ends. Write endpoints: ["spine1:eth1", "leaf1:eth1"].')
    return endpoints


def end_parts(endpoint: Value) -> tuple[str, str]:
    """The node and the port, as they were typed."""
    if endpoint.is_mapping:
        name, port = (endpoint.get(key, "an endpoint").text(f"'{key}'") for key in ("node", "interface"))
    else:
        name, _, port = (part.strip() for part in endpoint.text("an endpoint").partition(":"))
    if not (name and port):
        raise endpoint.mistake("this end is incomplete. Write \"NODE:PORT\", or give it 'node' and 'interface'.")
    return name, port


def inherit(name: str, entry: Value, topology: Value) -> tuple[str, dict[str, Value]]:
    """A node's kind and labels. Its own outrank its group's, then its kind's, then the defaults."""
    what = f"node {name}"
    for key, value in entry.entries(what).items():
        if _label_name(key).startswith("fabric."):
            raise value.mistake(f"'{key}' is a label. Indent it under 'labels:'.")

    def first(key: str, *sources: Value) -> Value:
        values = [source.get(key, what) for source in sources]
        return next((value for value in values if value.text(f"'{key}'")), values[0])

    def section(title: str, key: Value) -> Value:
        return topology.get(title, "'topology'").get(key.text("a name"), f"'{title}'")

    defaults = topology.get("defaults", "'topology'")
    kind = first("kind", entry, section("groups", first("group", entry, defaults)), defaults)
    of_kind = section("kinds", kind)
    of_group = section("groups", first("group", entry, of_kind, defaults))
    labels: dict[str, Value] = {}
    for source in (defaults, of_kind, of_group, entry):
        labels |= labels_of(source, name)
    return kind.kind(("linux", *NOT_BUILT)), labels


def labels_of(source: Value, name: str) -> dict[str, Value]:
    labels = source.get("labels", f"node {name}").entries("'labels'")
    if "fabric" in labels and labels["fabric"].is_mapping:
        raise labels["fabric"].mistake("labels do not nest. Write each in full, such as 'fabric.top-spine: true'.")
    return {label: value for key, value in labels.items() if (label := _label_name(key)).startswith("fabric.")}


def _label_name(key: str) -> str:
    return key.lower().replace("_", "-")


@contextmanager
def blame(value: Value) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise value.mistake(str(error)) from None


def suggest(typed: str, known: tuple[str, ...]) -> str:
    close = difflib.get_close_matches(typed.lower(), known, n=1, cutoff=0.8)
    return f"Write '{close[0]}'." if close else f"Use one of: {', '.join(known)}."
