import math
import os
import random
import socket
from collections import deque

import pytest

from sonic_fabric_agent.consensus.engine import ELECTION_TIMEOUT, HEARTBEAT, STEP_DOWN_AFTER, STORM
from sonic_fabric_agent.consensus.node import RaftNode
from sonic_fabric_agent.core.allocator.raft import MAX_PAYLOAD
from sonic_fabric_agent.core.model.records import RaftStatus
from sonic_fabric_agent.lab.sim.disk import MemoryDisk
from tests.consensus.cluster import GROUP, Cluster


def test_a_node_outside_a_group_writes_once_and_sleeps():
    disk = MemoryDisk()
    node = RaftNode("a", disk, random.Random(0))
    assert (node.next_tick, node.journal_size, disk.writes) == (0, 0, 0)
    assert node.tick(0) == ([], [])
    node.set_reachable({"b/1"})
    node.propose(b"x")
    assert (node.group, node.status, node.idle_leader, node.next_tick) == (None, None, False, math.inf)
    restarted = RaftNode("a", disk, random.Random(1))
    restarted.tick(0)
    assert (restarted.voter_id, restarted.journal_size, disk.writes) == (node.voter_id, node.journal_size, 1)


def test_a_sole_voter_leads_and_commits_without_waiting():
    node = RaftNode("a", MemoryDisk(), random.Random(0))
    node.join(GROUP, node.voter_id)
    assert node.status == RaftStatus(0, False, (node.voter_id,))
    node.tick(0)
    assert node.status == RaftStatus(1, True, (node.voter_id,))
    assert node.idle_leader
    node.propose(b"")
    node.propose(b"x")
    assert not node.idle_leader
    assert node.tick(0) == ([], [b"", b"x"])
    assert (node.idle_leader, node.next_tick) == (True, math.inf)


def test_every_voter_learns_of_a_commit_with_no_time_passing():
    cluster = Cluster.formed()
    cluster.propose("a", b"x")
    assert cluster.applied == {"a": [b"x"], "b": [b"x"], "c": [b"x"]}
    assert set(cluster.clocks.values()) == {0}


def test_a_start_returns_all_that_was_returned_before_and_no_more():
    cluster = Cluster.formed()
    cluster.propose("a", b"x")
    cluster.propose("a", b"uncommitted", among="a")
    for name in "abc":
        cluster.start(name)
        assert cluster.applied[name] == [b"x"]


def test_an_idle_group_keeps_its_leader_and_writes_nothing():
    cluster = Cluster.formed()
    writes = [disk.writes for disk in cluster.disks.values()]
    cluster.run(30)
    assert (cluster.leading(), cluster["a"].status.term) == ("a", 1)
    assert [disk.writes for disk in cluster.disks.values()] == writes


def test_a_tick_at_next_tick_does_what_was_due():
    cluster = Cluster.formed()
    assert cluster["a"].next_tick == pytest.approx(HEARTBEAT, abs=0.001)
    assert ELECTION_TIMEOUT[0] - HEARTBEAT <= cluster["b"].next_tick <= ELECTION_TIMEOUT[1]
    for name in "ab":
        due = cluster[name].next_tick
        assert cluster[name].tick(due - 0.001) == ([], [])
        assert len(cluster[name].tick(due)[0]) == 2


def test_a_new_leader_is_not_idle_until_its_term_has_a_commit():
    cluster = Cluster.formed()
    cluster.time_out("b")
    cluster.deliver(cluster.take("b", "c"))
    cluster.deliver(cluster.take("c", "b"))
    assert (cluster["b"].status.leader, cluster["b"].idle_leader) == (True, False)
    cluster.settle()
    assert cluster["b"].idle_leader


def test_a_leader_that_hears_no_majority_steps_down():
    cluster = Cluster.formed()
    cluster.run(STEP_DOWN_AFTER - 0.1, among="a")
    assert cluster.leading() == "a"
    cluster.run(0.2, among="a")
    assert cluster.leading() == ""


@pytest.mark.parametrize("seed", range(5))
def test_votes_that_outlast_the_timeouts_still_elect_a_leader_and_calm_restores_the_timeouts(seed):
    cluster = Cluster.formed(seed=seed)
    cluster.run(4, among="a")
    under_way = deque([[]] * 20)  # two seconds each way
    for _ in range(10 * int(STORM)):
        for name in "abc":
            if cluster[name].idle_leader and not cluster.history:
                cluster[name].propose(b"x")
            cluster.tick(name, after=0.1)
        under_way.append(cluster.take())
        cluster.deliver(under_way.popleft())
    assert cluster.history == [b"x"]

    cluster.run(2 * STORM)
    leader = cluster.leading()
    cluster.run(STEP_DOWN_AFTER + 0.1, among=leader)
    assert (len(leader), cluster.leading()) == (1, "")


def test_a_node_that_reaches_nobody_is_quiet_and_waits_when_it_is_back():
    cluster = Cluster.formed()
    cluster["b"].set_reachable(set())
    cluster.tick("a", after=HEARTBEAT + 0.01)
    cluster.deliver(cluster.take("a", "b"))
    cluster.tick("b", after=60)
    assert (cluster.take("b"), cluster["b"].status.term, cluster["b"].next_tick) == ([], 1, math.inf)
    cluster["b"].set_reachable({cluster.id("c")})
    cluster.tick("b")
    cluster.tick("b", after=ELECTION_TIMEOUT[0] - 0.01)
    assert cluster["b"].status.term == 1
    cluster.tick("b", after=1.02)
    assert cluster["b"].status.term == 2


def test_a_node_that_reaches_only_a_minority_does_not_campaign():
    cluster = Cluster.formed("abcde", spares="f")
    cluster["b"].set_reachable({cluster.id(name) for name in "bcf"})
    cluster.run(10, among="b")
    assert cluster["b"].status.term == 1


def test_a_spare_never_campaigns():
    cluster = Cluster.formed("a", spares="b")
    cluster.run(10, among="b")
    assert (cluster["b"].status, cluster["b"].next_tick) == (RaftStatus(0, False, (cluster.id("a"),)), math.inf)


def test_a_new_voter_catches_up_on_the_largest_payloads_at_once():
    cluster = Cluster.formed("a", spares="b")
    payloads = [bytes([number]) * MAX_PAYLOAD for number in range(5)]
    for payload in payloads:
        cluster.propose("a", payload)
    cluster.add("a", "b")
    assert cluster.applied["b"] == payloads
    with pytest.raises(ValueError, match="over the limit"):
        cluster["a"].propose(bytes(MAX_PAYLOAD + 1))


def test_a_long_conflicting_tail_is_replaced_in_one_heartbeat():
    cluster = Cluster.formed()
    for _ in range(50):
        cluster.propose("a", b"lost", among="a")
    cluster.elect("b", among="bc")
    for _ in range(30):
        cluster.propose("b", b"kept", among="bc")
    cluster.heartbeat("b")
    cluster.start("a")
    assert cluster.applied["a"] == [b"kept"] * 30


def test_an_overwritten_change_of_voters_is_undone():
    cluster = Cluster.formed(spares="d")
    cluster.add("a", "d", among="a")
    assert cluster.voters("a") == "abcd"
    cluster.elect("b", among="abc")
    assert cluster.voters("a") == "abc"
    cluster.elect("a", among="ab")


def test_a_removed_voter_disturbs_nobody_and_can_be_added_again():
    cluster = Cluster.formed()
    cluster.remove("a", "c")
    cluster.propose("a", b"x")
    cluster.run(90)
    assert (cluster.leading(), cluster["a"].status.term) == ("a", 1)
    assert cluster["c"].status.term > 10
    cluster["c"].set_reachable({cluster.id("a")})
    cluster.add("a", "c")
    cluster.run(6)
    assert cluster.applied["c"] == [b"x"]
    assert [cluster.voters(name) for name in "abc"] == ["abc"] * 3


def test_a_voter_that_was_added_again_can_win_the_vote_of_one_that_missed_it():
    cluster = Cluster.formed()
    cluster.remove("a", "c")
    cluster.add("a", "c", among="ac")
    assert cluster.voters("b") == "ab"
    cluster.elect("c", among="bc")
    assert cluster.voters("b") == "abc"


def test_a_node_that_is_behind_gives_way_to_a_candidate_that_it_cannot_vote_for():
    cluster = Cluster.formed()
    cluster.propose("a", b"x", among="ab")
    for _ in range(3):
        cluster.campaign("c", among="c")
    cluster.tick("c", after=ELECTION_TIMEOUT[0] - 0.1)
    cluster.campaign("b", among="bc")
    cluster.tick("c", after=ELECTION_TIMEOUT[0] - 0.1)
    cluster.campaign("b", among="bc")
    assert (cluster["b"].status.leader, cluster["b"].status.term) == (True, 5)


def test_a_start_does_not_bring_back_a_voter_whose_removal_is_uncommitted():
    cluster = Cluster.formed()
    cluster.remove("a", "c", among="a")
    cluster.start("a")
    cluster.time_out("a")
    assert [packet.target for packet in cluster.take()] == ["b"]


def test_a_wiped_voter_is_replaced():
    cluster = Cluster.formed()
    cluster.propose("a", b"x")
    old = cluster.id("c")
    cluster.disks["c"].files.clear()
    cluster.start("c")
    cluster["a"].remove_voter(old)
    cluster.heartbeat("a")
    cluster.add("a", "c")
    assert cluster["c"].status.voters == tuple(map(cluster.id, "abc"))
    assert cluster.applied["c"] == [b"x"]


def test_voters_change_only_on_an_idle_leader():
    cluster = Cluster.formed(spares="de")
    cluster.add("b", "d")
    cluster["a"].propose(b"x")
    cluster.add("a", "d")
    assert cluster.voters("a") == "abc"
    cluster["a"].add_voter(cluster.id("d"))
    cluster.add("a", "e")
    assert cluster.voters("a") == "abcd"


def test_a_change_of_voters_that_makes_no_sense_does_nothing():
    cluster = Cluster.formed(spares="d")
    leader = cluster["a"]
    size = leader.journal_size
    for change, voter in [
        (leader.add_voter, cluster.id("b")),
        (leader.add_voter, ""),
        (leader.remove_voter, cluster.id("a")),
        (leader.remove_voter, cluster.id("d")),
        (leader.hand_over, cluster.id("d")),
    ]:
        change(voter)
        cluster.tick("a")
        assert (leader.idle_leader, leader.journal_size, cluster.take()) == (True, size, [])


def test_a_leader_hands_over_and_is_removed():
    cluster = Cluster.formed()
    cluster.run(1)
    cluster["a"].hand_over(cluster.id("c"))
    cluster.tick("a")
    cluster.settle()
    assert cluster.leading() == "c"
    cluster.remove("c", "a")
    assert cluster.voters("b") == "bc"


def test_a_node_keeps_its_id_across_groups_and_its_promises_in_each():
    cluster = Cluster.formed("a")
    cluster.propose("a", b"x")
    node, voter_id, size = cluster["a"], cluster.id("a"), cluster["a"].journal_size
    node.join("other", voter_id)
    assert node.tick(0) == ([], [])
    assert (node.voter_id, node.group, node.status.term) == (voter_id, "other", 1)
    assert node.journal_size > size
    cluster.start("a")  # which joins the first group again
    assert (cluster.applied["a"], cluster["a"].status.term) == ([b"x"], 2)


def test_a_renewed_node_has_a_new_id_and_no_group():
    cluster = Cluster.formed()
    node, old = cluster["a"], cluster.id("a")
    node.propose(b"x")
    node.renew("a")
    assert (node.group, node.status, node.journal_size, node.tick(0)) == (None, None, 0, ([], []))
    assert RaftNode("a", cluster.disks["a"], random.Random(0)).voter_id == node.voter_id != old


def test_nodes_hold_no_file_descriptors():
    before = set(os.listdir("/proc/self/fd"))
    cluster = Cluster.formed("abcde")
    cluster.propose("a", b"x")
    assert set(os.listdir("/proc/self/fd")) <= before


def test_the_library_leaves_the_socket_module_as_it_was():
    assert socket.inet_ntop(socket.AF_INET6, bytes(15) + b"\1") == "::1"
    assert "pysyncobj" not in repr([getattr(item, "__module__", "") for item in vars(socket).values()])
