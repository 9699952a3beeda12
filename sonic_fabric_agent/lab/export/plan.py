"""A topology fitted to the virtual switch, and containerlab's file for it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...cabling.containerlab import NODE_NAME
from ...cabling.model import Cable, End, Node, Topology, default_macs
from ...core.model.errors import BadInput
from ...core.model.text import natural, printable, some
from ...core.model.types import Manager

VM, CONTAINER = "sonic-vm", "sonic-vs"
PANEL = {f"Ethernet{4 * place}": f"eth{place + 1}" for place in range(32)}  # both kinds are a Force10-S6000
IMAGE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:/@-]{0,254}")


@dataclass(frozen=True)
class Plan:
    topology: Topology
    name: str
    kind: str
    image: str
    server_image: str

    def __post_init__(self) -> None:
        # containerlab expands {{ }} and $NAME in its file, even within quotes. So only plain names go into it.
        if not NODE_NAME.fullmatch(self.name):
            raise BadInput(f"'{printable(self.name)}' cannot name a lab. Use up to 63 letters, digits, '-', '_', '.'.")
        for image in (self.image, self.server_image):
            if not IMAGE.fullmatch(image):
                raise BadInput(f"'{printable(image)}' cannot name an image. Give it as `docker images` shows it.")
        if not self.switches:
            raise BadInput("this topology has only servers. Add a node of another kind than linux.")
        for switch in self.switches:
            if (count := len(_ports(self.topology.cables, switch))) > len(PANEL):
                raise BadInput(f"{switch.name} has {count} cables, and a virtual switch has {len(PANEL)} ports.")

    @property
    def switches(self) -> list[Node]:
        return [node for node in self.topology.nodes.values() if not node.server]

    @property
    def running_image(self) -> str:
        """The container's image lacks lldpd, so the lab runs one that is built on it."""
        return self.image if self.kind == VM else f"sonic-vs-fabric:{self.name}"

    @cached_property
    def moved(self) -> dict[End, End]:
        """A switch that uses a port the virtual one lacks has all its cables moved to the first ports, in order."""
        moves: dict[End, End] = {}
        for switch in self.switches:
            if not set(ports := _ports(self.topology.cables, switch)) <= PANEL.keys():
                moves |= {End(switch.name, old): End(switch.name, new) for old, new in zip(ports, PANEL, strict=False)}
        return {old: new for old, new in moves.items() if old != new}

    @cached_property
    def cables(self) -> tuple[Cable, ...]:
        return tuple(Cable(*(self.moved.get(end, end) for end in cable.ends)) for cable in self.topology.cables)

    def ports(self, node: Node) -> list[str]:
        return _ports(self.cables, node)

    def server_links(self) -> list[tuple[End, End]]:
        """Each server's end, and the switch's."""
        nodes = self.topology.nodes
        pairs = (pair for cable in self.cables for pair in (cable.ends, cable.ends[::-1]))
        return sorted((near, far) for near, far in pairs if nodes[near.node].server and not nodes[far.node].server)

    def warnings(self) -> list[str]:
        """Where the exported lab differs from what the topology asks for."""
        found = [f"{old} is {new.port} on the virtual switch" for old, new in self.moved.items()]
        nodes = self.topology.nodes.values()
        if any(node.mac != default for node, default in zip(nodes, default_macs(), strict=False)):
            found.append("fabric.mac does not apply: each virtual switch makes up its own")
        if converted := [switch.name for switch in self.switches if switch.bgp == Manager.FRRCFGD]:
            found.append(f"these start with the image's BGP manager, until you set bgp_manager: {some(converted)}")
        if any(switch.agent for switch in self.switches):
            found.append("fabric.agent does not apply: every switch gets the same package")
        if off := [switch.name for switch in self.switches if not switch.powered]:
            found.append(f"containerlab powers every node, so these only wait for their agent: {some(off)}")
        if not any(switch.top_spine for switch in self.switches):
            found.append("no top spine is flagged. Use --top-spine GLOB, or the label fabric.top-spine")
        return found

    def document(self) -> dict[str, Any]:
        topology: dict[str, Any] = {"nodes": {name: self._node(node) for name, node in self.topology.nodes.items()}}
        if self.cables:  # containerlab's schema allows no empty list
            topology["links"] = [{"endpoints": [self._endpoint(end) for end in cable.ends]} for cable in self.cables]
        return {"name": self.name, "topology": topology}

    def _node(self, node: Node) -> dict[str, Any]:
        if node.server:
            # Otherwise eth0 is taken, by the management network.
            unmanaged = {"network-mode": "none"} if "eth0" in self.ports(node) else {}
            return {"kind": "linux", "image": self.server_image, **unmanaged}
        entry: dict[str, Any] = {
            "kind": self.kind,
            "image": self.running_image,
            "binds": ["common:/fabric:ro", f"switches/{node.name}:/fabric-switch:ro"],
        }
        if self.kind == CONTAINER:
            entry["image-pull-policy"] = "Never"
            # Older Docker turns IPv6 off, and containerlab leaves it so for this kind. SONiC makes its ports before
            # /fabric/start runs, so that would be too late.
            entry["sysctls"] = {f"net.ipv6.conf.{ports}.disable_ipv6": "0" for ports in ("all", "default")}
        if node.powered:
            entry["exec"] = ["/fabric/start"]
        # With these, `fabric-lab up` runs the exported file too.
        labels = {"fabric.top-spine": node.top_spine and "true", "fabric.power": not node.powered and "off"}
        if any(labels.values()):
            entry["labels"] = {label: value for label, value in labels.items() if value}
        return entry

    def _endpoint(self, end: End) -> str:
        return str(end) if self.topology.nodes[end.node].server else f"{end.node}:{PANEL[end.port]}"


def _ports(cables: tuple[Cable, ...], node: Node) -> list[str]:
    return sorted((end.port for cable in cables for end in cable.ends if end.node == node.name), key=natural)
