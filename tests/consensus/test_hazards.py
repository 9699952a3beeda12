"""The ways in which stock pysyncobj breaks Raft. Each story must end well, and must end badly without its rule."""

from pathlib import Path

import pytest

from sonic_fabric_agent.consensus.engine import HEARTBEAT
from sonic_fabric_agent.consensus.journal import FILE
from tests.consensus import stock
from tests.consensus.cluster import Cluster, Unsafe

TWO_LEADERS = "two leaders in one term"
TWO_HISTORIES = "two histories"
LOST_COMMIT = "a commit is lost"

ENOUGH_TO_COMPACT = [b"%d" % number for number in range(5001)]

HAZARDS = []


def hazard(without, shows):
    def register(story):
        HAZARDS.append(pytest.param(story, without, shows, id=story.__name__))
        return story

    return register


def leaderless(voters):
    cluster = Cluster.formed(voters)
    for name in voters:
        cluster.start(name)
    return cluster


def propose_enough_to_compact(cluster, leader):
    for payload in ENOUGH_TO_COMPACT:
        cluster[leader].propose(payload)
    cluster.tick(leader)


@hazard(without=stock.never_sync, shows=LOST_COMMIT)
def follower_loses_power_after_acknowledging(take_rule_out):
    cluster = Cluster.formed()
    take_rule_out()
    cluster.propose("a", b"x", among="ab")
    cluster.start("b")
    cluster.elect("b", among="bc")
    assert cluster.applied["c"] == [b"x"]


@hazard(without=stock.skip_what_cannot_be_read, shows=TWO_LEADERS)
def vote_becomes_unreadable(take_rule_out):
    take_rule_out()
    cluster = leaderless("abc")
    cluster.time_out("a")
    cluster.deliver(cluster.take("a", "b"))
    cluster.deliver(cluster.take("b", "a"))
    cluster.take()
    files = cluster.disks["b"].files
    files[FILE] = files[FILE][:-8] + bytes(8)
    cluster.start("b")
    cluster.campaign("c", among="bc")
    assert cluster.leading() == "a"


@hazard(without=stock.no_checksums, shows=TWO_HISTORIES)
def stored_byte_changes(take_rule_out):
    take_rule_out()
    cluster = Cluster.formed()
    cluster.propose("a", b"100.64.0.0")
    files = cluster.disks["b"].files
    files[FILE] = files[FILE].replace(b"100.64.0.0", b"100.64.2.0")
    cluster.start("b")
    assert cluster.applied["b"] == []


@hazard(without=stock.compact, shows=TWO_HISTORIES)
def deposed_leader_gets_part_of_what_it_missed(take_rule_out):
    take_rule_out()
    cluster = Cluster.formed()
    cluster.propose("a", b"never committed", among="a")
    cluster.elect("b", among="bc")
    cluster["b"].propose(b"x")
    cluster.heartbeat("b", among="bc")
    cluster.propose("b", b"y", among="bc")
    propose_enough_to_compact(cluster, "b")
    cluster.settle("bc")
    cluster.tick("b", after=HEARTBEAT + 0.01)
    cluster.deliver(cluster.take("b", "a"))
    cluster.deliver(cluster.take("a", "b"))
    cluster.deliver(cluster.take("b", "a")[:1])
    assert cluster.applied["a"] == [b"x", b"y", *ENOUGH_TO_COMPACT]


@hazard(without=stock.compact, shows=LOST_COMMIT)
def follower_is_killed_as_it_would_compact(take_rule_out):
    take_rule_out()
    cluster = Cluster.formed()
    propose_enough_to_compact(cluster, "a")
    cluster.deliver(cluster.take("a", "b"))
    cluster.deliver(cluster.take("b", "a"))
    cluster.take()
    cluster.start("b")
    cluster.elect("b", among="bc")
    assert cluster.applied["b"] == ENOUGH_TO_COMPACT


@hazard(without=stock.compact, shows=LOST_COMMIT)
def dump_is_emptied(take_rule_out):
    take_rule_out()
    cluster = Cluster.formed()
    cluster.propose("a", b"x")
    propose_enough_to_compact(cluster, "a")
    cluster.settle()
    for dump in Path().glob("b.*"):
        dump.write_bytes(b"")
    cluster.start("b")
    cluster.elect("b", among="bc")
    assert cluster.applied["b"] == [b"x", *ENOUGH_TO_COMPACT]
    assert not list(Path().iterdir())


@hazard(without=stock.truncate_on_every_append, shows=LOST_COMMIT)
def old_heartbeat_arrives_late(take_rule_out):
    take_rule_out()
    cluster = Cluster.formed()
    cluster.tick("a", after=HEARTBEAT + 0.01)
    late = cluster.take("a", "b")
    cluster.propose("a", b"x", among="ab")
    cluster.deliver(late)
    cluster.campaign("c", among="bc")
    cluster.elect("b", among="bc")
    assert cluster.applied["c"] == [b"x"]


@hazard(without=stock.ignore_the_terms_of_replies, shows=LOST_COMMIT)
def acknowledgement_stalls_across_two_elections(take_rule_out):
    take_rule_out()
    cluster = Cluster.formed("abcde")
    for _ in range(3):
        cluster["a"].propose(b"overwritten")
    cluster.tick("a")
    cluster.deliver(cluster.take("a", "b"))
    stalled = cluster.take("b", "a")
    cluster.take()
    cluster.elect("c", among="acde")
    cluster.elect("a", among="acde")
    cluster.propose("a", b"on two of five", among="ac")
    cluster.deliver(stalled)
    cluster.elect("d", among="bde")
    assert cluster.history == []


@hazard(without=stock.count_every_vote, shows=TWO_LEADERS)
def vote_is_repeated(take_rule_out):
    take_rule_out()
    cluster = leaderless("abcde")
    cluster.time_out("a")
    cluster.deliver(cluster.take("a", "b"))
    cluster.deliver(cluster.take("b", "a") * 2)
    cluster.campaign("e", among="cde")
    assert cluster.leading() == "e"


@hazard(without=stock.change_voters_at_any_time, shows=LOST_COMMIT)
def isolated_leader_removes_both_peers(take_rule_out):
    take_rule_out()
    cluster = Cluster.formed()
    cluster.remove("a", "b", among="a")
    cluster.remove("a", "c", among="a")
    cluster.propose("a", b"alone", among="a")
    cluster.elect("b", among="bc")
    assert (cluster.voters("a"), cluster.history) == ("ac", [])


@hazard(without=stock.forget_recent_voters, shows=TWO_LEADERS)
def founder_restarts_just_after_growing(take_rule_out):
    take_rule_out()
    cluster = Cluster.formed()
    cluster.start("a")
    cluster.campaign("a", among="a")
    cluster.elect("b", among="bc")
    assert cluster.leading() == "b"


@hazard(without=stock.forward_proposals, shows="another request's answer")
def follower_proposes_before_and_after_a_restart(take_rule_out):
    take_rule_out()
    cluster = Cluster.formed()
    cluster["b"].propose(b"for leaf1")
    cluster.tick("b")
    cluster.deliver(cluster.take("b", "a"))
    late = cluster.take("a", "b")
    cluster.start("b")
    cluster.tick("a", after=HEARTBEAT + 0.01)
    cluster.deliver(cluster.take("a", "b"))
    cluster.propose("b", b"for leaf2", among="b")
    cluster.deliver(late)
    cluster.heartbeat("a")
    assert cluster.history == []


@hazard(without=stock.keep_the_id_after_a_wipe, shows=LOST_COMMIT)
def follower_that_holds_a_commit_is_wiped(take_rule_out):
    take_rule_out()
    cluster = Cluster.formed()
    cluster.propose("a", b"x", among="ab")
    cluster.disks["b"].files.clear()
    cluster.start("b")
    cluster.campaign("c", among="bc")
    assert cluster.leading() == "a"


@pytest.fixture(autouse=True)
def _room_for_dumps(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("story", "without", "shows"), HAZARDS)
def test_the_rule_prevents(story, without, shows):
    story(take_rule_out=lambda: None)


@pytest.mark.parametrize(("story", "without", "shows"), HAZARDS)
def test_without_the_rule(story, without, shows, monkeypatch):
    with pytest.raises(Unsafe, match=shows):
        story(take_rule_out=lambda: without(monkeypatch))
