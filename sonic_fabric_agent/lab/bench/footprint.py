"""What one agent costs its switch: the Raft leader among two spines, idle and then under churn."""

import os
import re
import time
from random import Random

from ..folder import AGENT_LOG
from ..lab import AGENT, Lab
from ..sim.shapes import two_tiers
from .fabric import Figures, built, run
from .stopwatch import TIMEOUT, until

CHURN_GAP = 4.0


def measure(lab: Lab, neighbours: int, idle: float, churn: float) -> Figures:
    """With probes and DHCP, and with SONiC's timing, since its polls are what wakes an idle agent."""
    topology = two_tiers(2, neighbours)
    with built(lab, topology, "sonic"):
        for name in topology.nodes:
            lab.start(name)
        lab.wait(TIMEOUT)
        run(lab, "spine1", "fabricctl", "apply", "-", "--yes", input="version: 1\ndhcp: {}\n")
        agent = _Agent(lab, until(lambda: _leading_spine(lab), "a spine to lead", pause=5))
        time.sleep(min(idle, 30))  # for the last polls to bring their news
        cpu, files = agent.cpu_seconds(), agent.files()
        time.sleep(idle)
        at_rest = {
            "neighbours": neighbours,
            "cpu_percent": 100 * (agent.cpu_seconds() - cpu) / idle,
            "files_written": len(agent.files() - files),
            "resident_mb": agent.resident_mb(),
        }
        rng, churned = Random(0), {"seconds": churn, "faults": 0}
        for moment in ("halfway", "after"):
            churned["faults"] += _churn(lab, rng, churn / 2)
            churned[f"resident_mb_{moment}"] = agent.resident_mb()
        return {"idle_agent": at_rest, "churn": churned}


def _leading_spine(lab: Lab) -> str | None:
    """The third voter is a leaf. It may win an election, and has only two neighbours."""
    leader = lab.status("spine1").leader
    if leader and not lab.nodes[leader].top_spine:
        lab.systemctl(leader, "restart", AGENT)
        return None
    return leader


def _churn(lab: Lab, rng: Random, seconds: float) -> int:
    """Cables flap, and leaves' agents restart. Returns how often."""
    cables, end, faults = lab.cables(), time.monotonic() + seconds, 0
    while time.monotonic() < end:
        cable = rng.choice(cables)
        faults += 1
        if rng.random() < 0.2:
            lab.systemctl(cable.b.node, "restart", AGENT)
            time.sleep(2 * CHURN_GAP)
        else:
            for act in (lab.unplug, lab.plug):
                act(str(cable.a), str(cable.b))
                time.sleep(CHURN_GAP)
    return faults


class _Agent:
    """As its switch's kernel sees it. Reading fails if the process has ended, so a crash cannot pass for thrift."""

    def __init__(self, lab: Lab, switch: str) -> None:
        self._process = lab.path(switch, f"/proc/{lab.systemctl(switch, 'show', AGENT)['MainPID']}")
        self._folder = lab.agent_folder(switch)
        self._log = lab.folder.node_log(switch, AGENT_LOG)

    def cpu_seconds(self) -> float:
        """With that of the programs that it has run."""
        ticks = (self._process / "stat").read_text().rpartition(")")[2].split()[11:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def resident_mb(self) -> float:
        return int(re.findall(r"VmRSS:\s*(\d+)", (self._process / "status").read_text())[0]) / 1024

    def files(self) -> set[tuple[str, int]]:
        return {(path.name, path.stat().st_mtime_ns) for path in (*self._folder.iterdir(), self._log)}
