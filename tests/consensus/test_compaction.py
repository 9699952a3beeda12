import pytest

from sonic_fabric_agent.consensus import journal
from sonic_fabric_agent.consensus.journal import FILE, MAGIC
from sonic_fabric_agent.consensus.member import Member
from sonic_fabric_agent.wire import framing
from tests.consensus.cluster import Cluster, Unsafe
from tests.consensus.storm import Storm
from tests.consensus.test_storm import SEEDS


class Compacting:
    """Each node's owner stores its payloads, as the agent does the ledger, and lets the node compact.

    A payload begins with its own index, as a ledger's entry does.
    """

    def __init__(self, *arguments, **options):
        self.ledgers, self.bases_taken = {}, 0
        super().__init__(*arguments, **options)

    def gossip(self, source, target):
        self.ledgers[target] = max(self.ledgers[source], self.ledgers[target], key=len).copy()

    def write(self, name, among=None):
        self.propose(name, b"%d %f" % (len(self.ledgers[name]), self.rng.random()), among)

    def tick(self, name, after=0.0):
        node, ledger = self[name], self.ledgers.setdefault(name, [])
        node.set_stored(len(ledger))
        node.compact()
        floor = node.floor
        super().tick(name, after)
        self.bases_taken += node.floor > floor

    def _check(self, name):
        node, ledger = self[name], self.ledgers[name]
        if node.floor > len(ledger):
            raise Unsafe(f"{name} stands for {node.floor} payloads, and has only {len(ledger)}")
        for payload in self.applied[name]:
            index = int(payload.split()[0])
            if index > len(ledger):
                raise Unsafe(f"{name} has missed a payload")
            ledger += [payload] * (index == len(ledger))
        self.applied[name] = []
        if ledger[: len(self.history)] != self.history[: len(ledger)]:
            raise Unsafe(f"two histories: {name} has {ledger}, and another {self.history}")
        self.history += ledger[len(self.history) :]


class CompactingCluster(Compacting, Cluster):
    pass


class CompactingStorm(Compacting, Storm):
    def _use(self, leader, other):
        if leader.idle_leader and self.rng.random() < 0.3:
            leader.propose(b"%d %d" % (len(self.ledgers[leader.voter_id[0]]), next(self.serial)))
        elif self.rng.random() < 0.5:
            self._change_voters(leader, other)

    def _step(self):
        source, target = self.rng.sample(self.names, 2)
        if self._joined(source, target) and self.rng.random() < 0.3:
            self.gossip(source, target)
        super()._step()


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    monkeypatch.setattr(journal, "COMPACT_AFTER", 0)


def test_the_journal_stays_short_while_its_size_counts_on():
    cluster, sizes = CompactingCluster.formed("abc"), []
    for _ in range(300):
        cluster.write("a")
        sizes.append(cluster["b"].journal_size)
    assert len(cluster.ledgers["b"]) == 300 and sizes == sorted(set(sizes))
    assert all(len(disk.files[FILE]) < 1500 for disk in cluster.disks.values())
    assert cluster.disks["b"].files[FILE].startswith(framing.header(MAGIC, 2))
    before = cluster["b"].voter_id, cluster["b"].journal_size, cluster["b"].status
    cluster.boot("b")
    assert (cluster["b"].voter_id, cluster["b"].journal_size, cluster["b"].status) == before


def left_behind():
    cluster = CompactingCluster.formed("abc")
    for _ in range(20):
        cluster.write("a", among="ab")
    cluster.run(2)
    return cluster


def test_a_voter_takes_a_base_only_once_it_has_stored_what_that_stands_for():
    cluster = left_behind()
    cluster.write("a", among="ac")
    assert len(cluster.history) == 20 and not cluster.ledgers["c"]
    cluster.gossip("a", "c")
    cluster.run(1, among="ac")
    assert len(cluster.ledgers["c"]) == 21 and cluster["c"].floor > 0


def test_without_that_rule_a_voter_stands_for_payloads_that_it_lacks(monkeypatch):
    monkeypatch.setattr(Member, "_may_take", lambda self, base: True)
    with pytest.raises(Unsafe, match="stands for"):
        left_behind()


def test_a_new_voter_learns_the_voters_from_the_base():
    cluster = CompactingCluster.formed("ab", spares="c")
    for _ in range(20):
        cluster.write("a")
    cluster.gossip("a", "c")
    cluster.add("a", "c")
    cluster.run(1)
    cluster.start("c")
    assert cluster.voters("c") == "abc"
    cluster.elect("c", among="bc")


def test_a_node_that_is_not_eligible_votes_but_does_not_lead():
    cluster = Cluster.formed("abc")
    for name in "ab":
        cluster[name].set_eligible(False)
    cluster.run(10, among="ab")
    assert cluster.leading() == ""
    cluster.run(10, among="ac")
    assert cluster.leading() == "c"


def test_compacting_voters_stay_safe_and_recover_in_a_storm():
    bases_taken = 0
    for seed in SEEDS:
        storm = CompactingStorm(seed)
        storm.rage(60)
        storm.calm(20)
        for _ in range(5):  # a power cut may still be waiting for a write on each disk
            for leader in storm.leading():
                storm[leader].propose(b"%d after" % len(storm.ledgers[leader]))
            storm.calm(6)
        (leader,) = storm.leading()
        assert storm[leader].idle_leader and storm.history[-1].endswith(b"after")
        bases_taken += storm.bases_taken
    assert bases_taken > len(SEEDS)
