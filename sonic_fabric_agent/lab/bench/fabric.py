"""One run of the benchmark on a leaf-spine lab: the product first, and then its baseline."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from timeit import timeit

from ...cabling.model import Topology, leaf_spine, with_manager
from ...core.model.errors import Refused
from ..lab import AGENT, Lab
from ..node.database import CONFIG_DB, INITIALIZED
from ..node.systemd import MASKED
from . import logs
from .stopwatch import TIMEOUT, PacketMeter, power_on, until

# Seconds for BGP to drop a dead leaf. The kernels cannot tell, since FRR 8.4 may leave a route to it behind for good.
WITHDRAWAL = 5

Figures = dict[str, dict[str, float]]  # by measure


@contextmanager
def built(lab: Lab, topology: Topology, timing: str) -> Iterator[None]:
    lab.create(topology, timing)
    try:
        yield
    finally:
        lab.down()
        time.sleep(1 + len(topology.nodes) / 10)  # Linux frees namespaces in the background, at the next run's cost


def run(lab: Lab, node: str, *command: str, input: str = "") -> str:
    if (done := lab.run(node, *command, input=input)).returncode:
        raise Refused(f"`{' '.join(command)}` failed on {node}: {(done.stderr or done.stdout).strip()}")
    return done.stdout


@dataclass
class Run:
    lab: Lab
    spine_count: int
    leaf_count: int
    timing: str
    watch: float  # seconds to look out for needless elections, idle and busy each; 0 for the cold start alone
    bgp: str | None = None

    def __post_init__(self) -> None:
        self._topology = with_manager(leaf_spine(self.spine_count, self.leaf_count + 2), self.bgp)
        names = list(self._topology.nodes)
        *self._switches, self._joiner, self._applicant = names
        self._leaves = self._switches[self.spine_count :]
        late = {name: replace(self._topology.nodes[name], powered=False) for name in names[-2:]}
        self._topology = replace(self._topology, nodes={**self._topology.nodes, **late})

    def measure(self) -> Figures:
        lab = self.lab
        with built(lab, self._topology, self.timing):
            began = time.time()
            seconds, packets = self._cold_start()
            phases = logs.phases(lab, self._switches, began, seconds)
            lab.wait(TIMEOUT)
            saved = {switch: self._save(switch) for switch in self._switches}
            figures = self._running_fabric() if self.watch else {}
        with built(lab, self._topology, self.timing):
            for switch, config in saved.items():
                lab.folder.saved_config(switch).write_bytes(config)
                self._mask_agent(switch)
            baseline, baseline_packets = self._cold_start()
        return {
            "cold_start": {"seconds": seconds, "baseline_seconds": baseline},
            "phases": phases,
            "cpu_packets": {"per_second": packets, "baseline_per_second": baseline_packets},
            **figures,
        }

    def _running_fabric(self) -> Figures:
        figures: Figures = {
            "status": {"seconds": timeit(lambda: run(self.lab, self._leaves[0], "fabricctl", "status"), number=1)},
            "row_repair": {"seconds": self._repair(flush=False)},
            "flush_repair": {"seconds": self._repair(flush=True)},
            "needless_elections": {"idle": self._elections(busy=False), "busy": self._elections(busy=True)},
            **self._join(),
        }
        return figures | ({"failover": {"seconds": self._failover()}} if self.spine_count > 1 else {})

    def _cold_start(self) -> tuple[float, float]:
        meter = PacketMeter(self.lab)
        with meter.running():
            seconds = power_on(self.lab, self._switches, self._leaves)
        return seconds, meter.peak

    def _join(self) -> Figures:
        """The same leaf boots thrice: new, as a member with factory rows, and with its rows saved and no agent."""
        lab, joiner, leaves = self.lab, self._joiner, [*self._leaves, self._joiner]
        seconds = power_on(lab, [joiner], leaves)
        lab.wait(TIMEOUT)
        lab.stop(joiner)
        time.sleep(WITHDRAWAL)
        again = power_on(lab, [joiner], leaves)
        lab.wait(TIMEOUT)
        starts = lab.systemctl(joiner, "show", "bgp")["Starts"]
        self._save(joiner)
        self._mask_agent(joiner)
        lab.stop(joiner)
        with ExitStack() as later:
            for switch in self._switches:  # their talk of the leaf's links would slow the baseline
                lab.systemctl(switch, "stop", AGENT)
                later.callback(lab.systemctl, switch, "start", AGENT)
            time.sleep(WITHDRAWAL)
            baseline = power_on(lab, [joiner], leaves)
            lab.stop(joiner)
        until(lambda: lab.status(self._leaves[0]).switches_ready == len(self._switches), "the agents", pause=1)
        return {
            "leaf_join": {"seconds": seconds, "baseline_seconds": baseline},
            "member_reboot": {"seconds": again, "baseline_seconds": baseline, "bgp_starts": starts},
        }

    def _repair(self, flush: bool) -> float:
        """A flush is followed by the ports and the identity alone, and neither sends an event."""
        leaf = self._leaves[0]
        before = self.lab.rows(leaf)
        with self.lab.redis(leaf, CONFIG_DB.number) as redis, redis.pipeline() as harm:
            lost = [key for key in before if key.startswith("BGP_NEIGHBOR|")][: None if flush else 1]
            if flush:
                harm.config_set("notify-keyspace-events", "").flushdb()
                for key in ("DEVICE_METADATA|localhost", *redis.scan_iter("PORT|*", 1000)):
                    harm.hset(key, mapping=redis.hgetall(key))
                harm.hdel("DEVICE_METADATA|localhost", "bgp_asn")
                harm.set(INITIALIZED, "1").config_set("notify-keyspace-events", "AKE")
            else:
                harm.delete(*lost)
            began = time.monotonic()
            harm.execute()
            until(lambda: redis.exists(*lost) == len(lost) and self.lab.rows(leaf) == before, "the rows")
            seconds = time.monotonic() - began
        self.lab.wait(TIMEOUT)
        return seconds

    def _elections(self, busy: bool) -> int:
        before = logs.highest_term(self.lab, self._switches)
        with ExitStack() as load:
            for _ in range(2 * (os.cpu_count() or 1) if busy else 0):
                spinner = subprocess.Popen([sys.executable, "-c", "while True: pass"])
                load.callback(spinner.wait)
                load.callback(spinner.kill)
            time.sleep(self.watch)
        return logs.highest_term(self.lab, self._switches) - before

    def _failover(self) -> float:
        """The leader loses power, and a leaf that is waiting with no cables gets them at that moment."""
        lab, request = self.lab, self._applicant
        cables = [(str(cable.a), str(cable.b)) for cable in lab.cables() if cable.b.node == request]
        for cable in cables:
            lab.unplug(*cable)
        lab.start(request)
        until(lambda: lab.status(request), "a new leaf's agent", pause=0.2)
        leader = until(lambda: lab.status(self._leaves[0]).leader, "a leader", pause=0.2)
        with lab.redis(request, CONFIG_DB.number) as redis:
            factory_asn = redis.hget("DEVICE_METADATA|localhost", "bgp_asn")
            began = time.monotonic()
            lab.stop(leader)
            for cable in cables:
                lab.plug(*cable)
            until(lambda: redis.hget("DEVICE_METADATA|localhost", "bgp_asn") != factory_asn, "a lease")
        return time.monotonic() - began

    def _save(self, switch: str) -> bytes:
        run(self.lab, switch, "config", "save", "-y")
        return self.lab.folder.saved_config(switch).read_bytes()

    def _mask_agent(self, switch: str) -> None:
        folder = self.lab.folder.disk(switch) / MASKED.relative_to("/")
        folder.mkdir()
        (folder / AGENT).touch()
