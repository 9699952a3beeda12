import errno
import random
from pathlib import Path

import pytest

from sonic_fabric_agent.consensus.journal import DAMAGED_FILE, FILE, MAGIC
from sonic_fabric_agent.consensus.node import RaftNode
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.core.model.records import RaftStatus
from sonic_fabric_agent.lab.sim.disk import MemoryDisk, PowerCut
from sonic_fabric_agent.wire import framing
from sonic_fabric_agent.wire.raft_pb2 import JournalChange, JournalIdentity, JournalRecord, RaftEntry
from tests.consensus.cluster import GROUP, Cluster

SAMPLES = Path(__file__).parent / "samples"
SAMPLE_A, SAMPLE_B = "a/8ad070bbbb463f00", "b/42691d87897ec31c"


def start(disk, chassis_id="a"):
    return RaftNode(chassis_id, disk, random.Random(99))


def sole_voter():
    cluster = Cluster.formed("a")
    for payload in (b"x", b"y", b"z"):
        cluster.propose("a", payload)
    return cluster["a"].voter_id, cluster.disks["a"].files[FILE]


def assert_wiped(content, old_id, caplog, chassis_id="a"):
    caplog.clear()
    disk = MemoryDisk({FILE: content})
    node = start(disk, chassis_id)
    assert (node.group, node.journal_size, node.tick(0)) == (None, 0, ([], []))
    assert [record.levelname for record in caplog.records] == ["WARNING"]
    assert disk.files[DAMAGED_FILE] == content
    assert RaftNode(chassis_id, disk, random.Random(1)).voter_id == node.voter_id != old_id


def test_a_journal_cut_at_any_byte_keeps_its_whole_records_and_can_grow(caplog):
    disk = MemoryDisk()
    node = RaftNode("a", disk, random.Random(0))
    node.tick(0)
    committed_by = {node.journal_size: []}
    node.join(GROUP, node.voter_id)
    node.tick(0)
    for payload in (b"x", b"y", b"z"):
        node.propose(payload)
        committed = node.tick(0)[1]
        committed_by[node.journal_size] = committed_by[max(committed_by)] + committed
    content = disk.files[FILE]
    assert committed_by[len(content)] == [b"x", b"y", b"z"]

    for size in range(min(committed_by)):  # the first record is written whole, so it cannot be torn
        assert_wiped(content[:size], node.voter_id, caplog)
    for size in range(min(committed_by), len(content) + 1):
        expected = committed_by[max(end for end in committed_by if end <= size)]
        cut = MemoryDisk({FILE: content[:size]})
        survivor = start(cut)
        survivor.join(GROUP, node.voter_id)
        assert (survivor.voter_id, survivor.tick(0)[1]) == (node.voter_id, expected)
        survivor.propose(b"later")
        survivor.tick(0)
        assert start(cut).tick(0)[1] == [*expected, b"later"]
        assert DAMAGED_FILE not in cut.files


@pytest.mark.parametrize("flip", [0x01, 0x80, 0xFF])
def test_damage_at_any_byte_is_a_wipe(flip, caplog):
    voter_id, content = sole_voter()
    for offset in range(len(content)):
        damaged = bytearray(content)
        damaged[offset] ^= flip
        assert_wiped(bytes(damaged), voter_id, caplog)


def test_a_tail_of_zeros_is_a_wipe_because_it_may_have_been_a_record(caplog):
    voter_id, content = sole_voter()
    assert_wiped(content + bytes(30), voter_id, caplog)


@pytest.mark.parametrize(
    "record",
    [
        b"\xff",
        JournalRecord(),
        JournalRecord(identity=JournalIdentity(chassis_id="a", incarnation="again")),
        JournalRecord(change=JournalChange(term=1, kept_index=99, commit_index=1)),
        JournalRecord(change=JournalChange(term=1, kept_index=2, commit_index=3)),
        JournalRecord(change=JournalChange(term=0, kept_index=2, commit_index=1)),
        JournalRecord(change=JournalChange(term=1, kept_index=2, commit_index=1, entries=[RaftEntry(term=1)])),
    ],
)
def test_nonsense_with_a_good_checksum_is_a_wipe(record, caplog):
    voter_id, content = sole_voter()
    body = record if isinstance(record, bytes) else record.SerializeToString()
    assert_wiped(content + framing.frame(body), voter_id, caplog)


def test_the_journal_of_another_chassis_is_not_used(caplog):
    voter_id, content = sole_voter()
    assert_wiped(content, voter_id, caplog, chassis_id="b")
    assert "belongs to chassis a" in caplog.text


def test_a_missing_journal_is_logged_and_made(caplog):
    caplog.set_level("INFO")
    disk = MemoryDisk()
    start(disk).tick(0)
    assert list(disk.files) == [FILE]
    assert "there is none" in caplog.text


def test_a_newer_format_is_refused_and_left_alone():
    disk = MemoryDisk({FILE: framing.header(MAGIC, 3) + b"anything"})
    with pytest.raises(Refused, match=r"raft.journal is from a later version: it has format 3.*Upgrade the agent"):
        start(disk)
    assert disk.writes == 0


def test_the_sample_of_format_1_opens():
    """Never regenerate the sample: it stands for the journals on switches."""
    content = (SAMPLES / "format-1.journal").read_bytes()
    node = start(MemoryDisk({FILE: content}))
    assert (node.voter_id, node.group, node.journal_size) == (SAMPLE_A, GROUP, len(content))
    assert node.status == RaftStatus(2, False, (SAMPLE_A, SAMPLE_B))
    assert node.tick(0) == ([], [b"first", b"", b"\x00\xff"])


def test_a_first_start_on_a_full_disk_raises_only_from_tick():
    disk = MemoryDisk({FILE: b"damaged"})
    disk.full = True
    node = start(disk)
    node.renew("a")
    node.join(GROUP, node.voter_id)
    for now in (0, 1):
        with pytest.raises(OSError, match="No space"):
            node.tick(now)
        assert (node.journal_size, node.status.leader, node.next_tick) == (0, False, now + 1)
    disk.full = False
    node.tick(2)
    assert node.idle_leader
    assert (node.journal_size, disk.files[DAMAGED_FILE]) == (len(disk.files[FILE]), b"damaged")


def test_a_commit_is_returned_once_and_only_when_it_is_on_disk():
    cluster = Cluster.formed("a")
    cluster.propose("a", b"x")
    size = cluster["a"].journal_size
    cluster.disks["a"].full = True
    with pytest.raises(OSError, match="No space"):
        cluster.propose("a", b"y")
    assert (cluster["a"].journal_size, cluster["a"].idle_leader) == (size, False)
    cluster.disks["a"].full = False
    cluster.propose("a", b"asked of a node that did not lead")
    cluster.propose("a", b"z")
    assert cluster.applied["a"] == [b"x", b"y", b"z"]
    cluster.start("a")
    assert cluster.applied["a"] == [b"x", b"y", b"z"]


def test_a_follower_with_a_full_disk_acknowledges_nothing_and_then_catches_up():
    cluster = Cluster.formed("ab")
    cluster.disks["b"].full = True
    cluster["a"].propose(b"x")
    for _ in range(3):
        with pytest.raises(OSError, match="No space"):
            cluster.heartbeat("a")
    assert cluster.history == []
    cluster.disks["b"].full = False
    cluster.run(1)
    assert (cluster.applied["b"], cluster["b"].status.term) == ([b"x"], 1)


class LyingDisk(MemoryDisk):
    """Linux after a failed fsync: reads show the bytes and later syncs succeed, but the platter has a hole."""

    failing = False

    def replace(self, name, data):
        super().replace(name, data)
        self.platter = data

    def append(self, name, data):
        super().append(name, data)
        self.platter += bytes(len(data)) if self.failing else data
        if self.failing:
            self.failing = False
            raise OSError(errno.EIO, "fsync failed")


@pytest.mark.parametrize("restart", [False, True])
def test_a_failed_sync_is_mended_by_rewriting_the_file(restart):
    disk = LyingDisk()
    node = start(disk)
    node.join(GROUP, node.voter_id)
    node.tick(0)
    disk.failing = True
    node.propose(b"x")
    with pytest.raises(OSError, match="fsync failed"):
        node.tick(0)
    node = start(disk) if restart else node
    assert node.tick(1)[1] == [b"x"]
    assert start(MemoryDisk({FILE: disk.platter})).tick(0)[1] == [b"x"]


def test_a_power_cut_during_a_write_costs_at_most_that_write():
    outcomes = set()
    for seed in range(100):
        cluster = Cluster.formed("a")
        voter_id = cluster.id("a")
        cluster.propose("a", b"x")
        cluster.disks["a"].cut_power_during_next_write(random.Random(seed))
        with pytest.raises(PowerCut):
            cluster.propose("a", b"y")
        cluster.start("a")
        outcomes.add((cluster.id("a") == voter_id, *cluster.applied["a"]))
    assert outcomes == {(True, b"x"), (True, b"x", b"y")}
