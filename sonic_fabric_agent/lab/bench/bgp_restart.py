"""How soon the sessions of servers are back after a restart of BGP under bgpcfgd, where they wait for the agent."""

import json
import time
from functools import partial

from ...cabling.model import Cable, End, Node, Topology, leaf_spine
from ..lab import Lab
from .fabric import Figures, built, run
from .stopwatch import TIMEOUT, until

LEAF = "leaf1"
SITE = """version: 1
server_groups: {numbered: {asn: external}, bare: {asn: external, unnumbered: true}}
switches: {leaf1: {ports: {Ethernet8: {role: server, group: numbered}, Ethernet12: {role: server, group: bare}}}}
"""
_ROUTER = "router bgp {asn}\n bgp router-id 192.0.2.{number}\n neighbor LEAVES peer-group\n"
_ROUTER += " neighbor LEAVES remote-as external\n {peers} peer-group LEAVES\n"
# The name of each server's figure, its port, its ASN, and how it finds its leaf.
SERVERS = (
    ("seconds", "Ethernet8", 65001, "bgp listen range 100.64.0.0/10"),
    ("unnumbered_seconds", "Ethernet12", 65002, "neighbor eth1 interface"),
)


def measure(lab: Lab, timing: str) -> Figures:
    """From the start of bgpd. The baseline is the leaf's uplink, which is a row and needs no agent."""
    fabric, configs = leaf_spine(1, 1), {}
    nodes, cables = dict(fabric.nodes), [*fabric.cables]
    for number, (_, port, asn, peers) in enumerate(SERVERS, 1):
        name = f"server{number}"
        nodes[name] = Node(name, True, False, f"02:00:00:00:ff:0{number}", name, (), True)
        cables.append(Cable(End(LEAF, port), End(name, "eth1")))
        configs[name] = _ROUTER.format(asn=asn, number=number, peers=peers)
    with built(lab, Topology(nodes, tuple(cables)), timing):
        lab.start(*fabric.nodes)
        lab.wait(TIMEOUT)
        run(lab, LEAF, "fabricctl", "apply", "-", "--yes", input=SITE)
        figure_of = dict.fromkeys(_established(lab), "baseline_seconds") | {asn: name for name, _, asn, _ in SERVERS}
        for name, config in configs.items():
            (lab.folder.disk(name) / "host").mkdir(exist_ok=True)
            (lab.folder.disk(name) / "host/frr.conf").write_text(config)
        lab.start(*configs)
        until(lambda: _established(lab) == figure_of.keys(), "the servers' sessions", pause=0.5)
        time.sleep(12)  # the agent looks more often for a while after it has opened a session
        return {"bgp_restart": _restart(lab, figure_of)}


def _restart(lab: Lab, figure_of: dict[int, str]) -> dict[str, float]:
    figures: dict[str, float] = {}
    socket = lab.path(LEAF, "/run/frr/bgpd.vty")

    def are_back(began: float) -> bool:
        for asn in _established(lab):
            figures.setdefault(figure_of[asn], time.time() - began)
        return len(figures) == len(figure_of)

    lab.systemctl(LEAF, "restart", "bgp")
    until(partial(are_back, socket.stat().st_mtime), "the sessions", pause=0.05)
    return figures


def _established(lab: Lab) -> set[int]:
    """The ASNs of the peers."""
    summary = json.loads(run(lab, LEAF, "vtysh", "-c", "show bgp ipv4 unicast summary json"))
    return {peer["remoteAs"] for peer in summary.get("peers", {}).values() if peer["state"] == "Established"}
