"""Timing a lab by what its kernels hold. The product and its baseline are watched in exactly the same way."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from ipaddress import ip_network
from pathlib import Path
from typing import TypeVar

from ...core.model.errors import Refused
from ..background import in_background
from ..lab import Lab

T = TypeVar("T")

TIMEOUT = 600.0
PREFIXES_OF_A_LEAF = 3  # its IPv4 loopback, and a subnet of each family


def until(ask: Callable[[], T | None], what: str, pause: float = 0.005) -> T:
    """The first answer that is true. A refusal, as from an agent that is still starting, counts as a no."""
    deadline, refusal = time.monotonic() + TIMEOUT, ""
    while time.monotonic() < deadline:
        try:
            if answer := ask():
                return answer
        except Refused as error:
            refusal = f" {error}"
        time.sleep(pause)
    raise Refused(f"The benchmark gave up after {TIMEOUT:g} s of waiting for {what}.{refusal}")


def power_on(lab: Lab, nodes: Sequence[str], leaves: Sequence[str]) -> float:
    """Seconds from power-on until every leaf's kernel has every path to every other leaf."""
    cables, powered = lab.cables(), {*lab.running(), *nodes}
    uplinks = {leaf: {c.b.port for c in cables if c.b.node == leaf and c.a.node in powered} for leaf in leaves}
    reached: dict[str, set[str]] = {}

    def has_every_path(leaf: str) -> bool:
        reached[leaf] = {prefix for prefix, ports in lab.kernel(leaf).routes.items() if ports == uplinks[leaf]}
        # A spine's own prefixes have one path, so those of a lone spine are among them.
        return len(reached[leaf]) >= PREFIXES_OF_A_LEAF * (len(leaves) - (len(uplinks[leaf]) > 1))

    began = time.monotonic()
    lab.start(*nodes)
    until(lambda: all(map(has_every_path, reversed(leaves))), "the leaves' routes", pause=0.1)
    seconds = time.monotonic() - began
    # Addresses are not known beforehand, so routes were only counted. Now it shows whether they were the right ones.
    for leaf in leaves:
        for address in lab.kernel(leaf).addresses["Loopback0"]:
            prefix = str(ip_network((address.ip, 32 if address.version == 4 else 64), strict=False))
            if lacking := [other for other in leaves if other != leaf and prefix not in reached[other]]:
                raise Refused(f"The clock was stopped while {lacking[0]} had no route to {leaf}.")
    return seconds


class PacketMeter:
    """Counts all that arrives on front-panel ports, less what a chip would forward, such as the neighbours' probes."""

    def __init__(self, lab: Lab) -> None:
        self.peak = 0.0  # packets a second, at the busiest switch in its busiest second
        self._lab = lab

    def running(self) -> AbstractContextManager[None]:
        return in_background(self._run)

    def _run(self, stop: threading.Event) -> None:
        samples: dict[int, list[tuple[float, int]]] = {}
        while not stop.wait(0.25):
            for pid in self._lab.running().values():
                count, now = _received(pid), time.monotonic()
                earlier = samples.setdefault(pid, [(now - 1, 0)])
                then, before = next(sample for sample in reversed(earlier) if now - sample[0] >= 0.99)
                self.peak = max(self.peak, (count - before) / (now - then))
                earlier.append((now, count))


def _received(pid: int) -> int:
    lines = (line.split() for line in Path(f"/proc/{pid}/net/dev").read_text().splitlines())
    arrived = sum(int(columns[2]) for columns in lines if columns[0].startswith("Ethernet"))
    names, values = (line.split() for line in Path(f"/proc/{pid}/net/snmp").read_text().splitlines()[:2])
    return arrived - int(values[names.index("ForwDatagrams")])
