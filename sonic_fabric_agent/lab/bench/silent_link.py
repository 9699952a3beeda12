"""How long traffic stops when a link stays up and drops everything: with BFD, and without."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ...cabling.model import End, leaf_spine, with_manager
from ...core.model.types import Manager
from ..lab import Lab
from .fabric import Figures, built, run
from .stopwatch import TIMEOUT, until

UPLINK = End("leaf1", "Ethernet0")
_DROP = "table netdev silent {{ chain c {{ type filter hook ingress device {port} priority 0; policy drop; }}; }}\n"


def measure(lab: Lab, timing: str) -> Figures:
    with built(lab, with_manager(leaf_spine(2, 2), Manager.FRRCFGD), timing):
        lab.start(*lab.nodes)
        lab.wait(TIMEOUT)
        baseline = outage(lab)
        run(lab, "leaf1", "fabricctl", "settings", "set", "bfd=true", "--yes")
        until(lambda: run(lab, "leaf1", "vtysh", "-c", "show bfd peers brief").count(" up") == 4, "BFD", pause=0.5)
        time.sleep(2)  # BFD starts at one packet a second
        return {"silent_link": {"seconds": outage(lab), "baseline_seconds": baseline}}


def outage(lab: Lab) -> float:
    """Seconds until neither leaf's kernel sends the other's traffic over the link, in either family."""
    (cable,) = (cable for cable in lab.cables() if UPLINK in cable.ends)
    (other,) = (each.b for each in lab.cables() if each.a.node == cable.a.node and each != cable)
    routes = ((end, *route) for end in (UPLINK, other) for route in lab.kernel(end.node).routes.items())
    watched = [(end, prefix) for end, prefix, ports in routes if len(ports) > 1]  # only the other leaf has two paths
    began = time.monotonic()
    with silenced(lab, UPLINK):
        until(lambda: _have_moved(lab, watched), "the routes to move")
        seconds = time.monotonic() - began
    lab.wait(TIMEOUT)
    return seconds


@contextmanager
def silenced(lab: Lab, end: End) -> Iterator[None]:
    """The cable at this end drops everything, and keeps its carrier."""
    (cable,) = (cable for cable in lab.cables() if end in cable.ends)
    for each in cable.ends:
        run(lab, each.node, "nft", "-f", "-", input=_DROP.format(port=each.port))
    yield
    for each in cable.ends:
        run(lab, each.node, "nft", "delete", "table", "netdev", "silent")


def _have_moved(lab: Lab, watched: list[tuple[End, str]]) -> bool:
    routes = {node: lab.kernel(node).routes for node in {end.node for end, _ in watched}}
    return all((ports := routes[end.node].get(prefix)) and end.port not in ports for end, prefix in watched)
