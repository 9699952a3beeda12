"""Real nodes on a virtual clock, network and disk. It checks Raft's promises after every tick."""

import random
from dataclasses import dataclass

from sonic_fabric_agent.consensus.engine import ELECTION_TIMEOUT, HEARTBEAT
from sonic_fabric_agent.consensus.node import RaftNode
from sonic_fabric_agent.lab.sim.disk import MemoryDisk

GROUP = "fabric"


class Unsafe(AssertionError):
    """One of Raft's promises is broken."""


@dataclass(frozen=True)
class Packet:
    source: str  # a chassis
    target: str
    sender: str  # a voter id
    recipient: str
    data: bytes


class Cluster:
    """Each letter of `names` is a chassis, and the first founds the group. Nothing moves unless the test says so."""

    def __init__(self, names="abc", seed=0):
        self.names = names
        self.rng = random.Random(seed)
        self.disks = {name: MemoryDisk() for name in names}
        self.clocks = dict.fromkeys(names, 0.0)  # one each, so that a test chooses who times out
        self.nodes = {}
        self.applied = {}
        self.in_flight = []
        self.history = []
        self.leaders = {}
        self.founder = None
        for name in names:
            self.start(name)

    @classmethod
    def formed(cls, voters="abc", spares="", seed=0):
        """The first voter leads, and the others have caught up."""
        cluster = cls(voters + spares, seed)
        for name in voters[1:]:
            cluster.add(voters[0], name)
        assert all(cluster.voters(name) == voters for name in voters)
        return cluster

    def __getitem__(self, name):
        return self.nodes[name]

    def id(self, name):
        return self[name].voter_id

    def voters(self, name):
        return "".join(voter[0] for voter in self[name].status.voters)

    def leading(self):
        return "".join(name for name in self.names if self[name].status.leader)

    def boot(self, name):
        """Drop whatever ran on this chassis, and start from its disk."""
        self.nodes[name] = node = RaftNode(name, self.disks[name], random.Random(self.rng.random()))
        self.applied[name] = []
        self.founder = self.founder or node.voter_id
        node.join(GROUP, self.founder)
        for each in self.nodes.values():
            each.set_reachable({other.voter_id for other in self.nodes.values()})

    def start(self, name):
        self.boot(name)
        self.tick(name)

    def tick(self, name, after=0.0):
        self.clocks[name] += after
        node = self[name]
        outgoing, committed = node.tick(self.clocks[name])
        self.in_flight += [Packet(name, to[0], node.voter_id, to, data) for to, data in outgoing]
        self.applied[name] += committed
        self._check(name)

    def take(self, source=None, target=None):
        """Take packets off the network, to lose them or to deliver them later."""
        taken, left = [], []
        for packet in self.in_flight:
            wanted = packet.source in (source or self.names) and packet.target in (target or self.names)
            (taken if wanted else left).append(packet)
        self.in_flight = left
        return taken

    def deliver(self, packets):
        for packet in packets:
            if packet.recipient == self.id(packet.target):
                self[packet.target].receive(packet.sender, packet.data)
                self.tick(packet.target)

    def settle(self, among=None):
        """Deliver packets between these nodes until they are quiet, and lose all others. No time passes."""
        for _ in range(100):
            if not (packets := self.take(among, among)):
                self.take()
                return
            self.deliver(packets)
        raise AssertionError("the nodes never stop talking")

    def run(self, seconds, among=None):
        for _ in range(round(seconds * 10)):
            for name in among or self.names:
                self.tick(name, after=0.1)
            self.settle(among)

    def heartbeat(self, name, among=None):
        self.tick(name, after=HEARTBEAT + 0.01)
        self.settle(among)

    def time_out(self, name):
        self.tick(name, after=ELECTION_TIMEOUT[1] + 0.1)

    def campaign(self, name, among=None):
        self.time_out(name)
        self.settle(among)

    def elect(self, name, among=None):
        """Campaign until it wins, for the others may be some terms ahead."""
        for _ in range(5):
            self.campaign(name, among)
            if self[name].status.leader:
                return
        raise AssertionError(f"{name} cannot win")

    def propose(self, name, payload, among=None):
        self[name].propose(payload)
        self.tick(name)
        self.settle(among)

    def add(self, leader, name, among=None):
        self[leader].add_voter(self.id(name))
        self.tick(leader)
        self.settle(among)

    def remove(self, leader, name, among=None):
        self[leader].remove_voter(self.id(name))
        self.tick(leader)
        self.settle(among)

    def _check(self, name):
        status, applied = self[name].status, self.applied[name]
        if status and status.leader and self.leaders.setdefault(status.term, name) != name:
            raise Unsafe(f"two leaders in one term: {self.leaders[status.term]} and {name} in {status.term}")
        if applied[: len(self.history)] != self.history[: len(applied)]:
            raise Unsafe(f"two histories: {name} committed {applied}, and another {self.history}")
        self.history += applied[len(self.history) :]
        if status and self[name].idle_leader and status.term == max(self.leaders) and applied != self.history:
            raise Unsafe(f"a commit is lost: {name} leads with {applied} of {self.history}")
