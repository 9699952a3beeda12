"""A seeded run of every fault at once. Nodes are ticked only when they ask to be, or have been given something."""

import hashlib
import heapq
import itertools

from sonic_fabric_agent.lab.sim.disk import PowerCut
from tests.consensus.cluster import Cluster

STEP = 0.05


class Storm(Cluster):
    def __init__(self, seed, wipes=False):
        self.trace = hashlib.sha256()
        self.now = 0.0
        self.network = []
        self.serial = itertools.count()
        self.sizes = {}
        super().__init__("abcde", seed)
        self.side = set()
        self.loss = 0.0
        self.faults = [self._partition, self._heal, self._heal, self._restart, self._cut_power, self._fill_disk]
        self.faults += [self._wipe] * wipes

    def rage(self, seconds):
        self.loss = 0.1
        for _ in range(round(seconds / STEP)):
            name = self.rng.choice(self.names)
            if self.rng.random() < 0.03:
                self.rng.choice(self.faults)(name)
            for leader in self.leading():
                self._use(self[leader], self.id(name))
            self._step()

    def calm(self, seconds):
        self._heal(None)
        self.loss = 0.0
        for _ in range(round(seconds / STEP)):
            self._step()

    def _use(self, leader, other):
        if self.rng.random() < 0.15:
            leader.propose(b"%d" % next(self.serial))
        else:
            self._change_voters(leader, other)

    def _change_voters(self, leader, other):
        if (dice := self.rng.random()) < 0.12:
            leader.add_voter(other)
        elif dice < 0.155:
            leader.remove_voter(self.rng.choice(leader.status.voters))
        elif dice < 0.18:
            leader.hand_over(other)

    def _step(self):
        self.now += STEP
        while self.network and self.network[0][0] <= self.now:
            packet = heapq.heappop(self.network)[2]
            if packet.recipient == self.id(packet.target) and self._joined(packet.source, packet.target):
                self[packet.target].receive(packet.sender, packet.data)
        for name in self.names:
            if self[name].next_tick <= self.now:
                self._tick_now(name)
        for packet in self.take():
            self.trace.update(repr((self.now, packet)).encode())
            for _ in range(0 if self.rng.random() < self.loss else 1 + (self.rng.random() < self.loss)):
                delay = self.rng.uniform(0, 6 if self.rng.random() < self.loss else 0.1)
                heapq.heappush(self.network, (self.now + delay, next(self.serial), packet))

    def _tick_now(self, name):
        self.clocks[name] = self.now
        try:
            self.tick(name)
        except PowerCut:
            self.boot(name)
        except OSError:
            assert self.disks[name].full
        node = self[name]
        assert node.journal_size >= self.sizes.get(node.voter_id, 0)
        self.sizes[node.voter_id] = node.journal_size

    def _joined(self, one, other):
        return (one in self.side) == (other in self.side)

    def _partition(self, _name):
        self.side = set(self.rng.sample(self.names, self.rng.randint(1, 2)))
        if self.rng.random() < 0.5:  # or else nobody notices
            self._report_reachability()

    def _heal(self, _name):
        self.side = set()
        self._report_reachability()
        for disk in self.disks.values():
            disk.full = False

    def _report_reachability(self):
        for name in self.names:
            self[name].set_reachable({self.id(other) for other in self.names if self._joined(name, other)})

    def _restart(self, name):
        self.boot(name)

    def _cut_power(self, name):
        self.disks[name].cut_power_during_next_write(self.rng)

    def _fill_disk(self, name):
        self.disks[name].full = True

    def _wipe(self, name):
        self.disks[name].files.clear()
        self.boot(name)
