"""What the switches' logs tell of a run: where a cold start's time went, and how many elections there were."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from ..folder import AGENT_LOG, SYSLOG
from ..lab import Lab

# A phase ends at the first such line of the last switch to write one. The rest of the time goes to routes.
_PHASES = {
    "boot": "Starting as chassis",
    "lldp": r"\[(handshake|not-addressed|bgp-down)\]",
    "handshake": r"Layer: \d",
    "founding": "Allocator: leader in term 1,",
    "lease": "Lease: loopback",
}


def phases(lab: Lab, switches: Sequence[str], began: float, seconds: float) -> dict[str, float]:
    """`began` is the time of day at power-on. Phases overlap between switches, so one may take no time of its own."""
    ends = {
        phase: max(min(times) for switch in switches if (times := list(_times(lab, switch, AGENT_LOG, pattern))))
        for phase, pattern in _PHASES.items()
    }
    ends["bgp_restart"] = max(moment for switch in switches for moment in _times(lab, switch, SYSLOG, "Started bgp"))
    ends["routes"] = began + seconds
    taken: dict[str, float] = {}
    for phase, end in ends.items():
        taken[phase] = max(0.0, min(end - began, seconds) - sum(taken.values()))
    return taken


def highest_term(lab: Lab, switches: Sequence[str]) -> int:
    """Every election raises it, whether or not anybody wins."""
    found = (re.findall(r"Allocator: \w+ in term (\d+)", _read(lab, switch, AGENT_LOG)) for switch in switches)
    return max(int(term) for terms in found for term in terms)


def _times(lab: Lab, switch: str, log: str, pattern: str) -> Iterator[float]:
    for stamp in re.finditer(rf"^(\S+ [\d:,]+) .*{pattern}", _read(lab, switch, log), re.MULTILINE):
        yield datetime.fromisoformat(stamp[1]).timestamp()


def _read(lab: Lab, switch: str, log: str) -> str:
    return lab.folder.node_log(switch, log).read_text(errors="replace")
