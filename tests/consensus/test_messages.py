import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonic_fabric_agent.consensus.journal import DAMAGED_FILE
from sonic_fabric_agent.core.allocator.raft import MAX_PAYLOAD
from sonic_fabric_agent.wire import raft_pb2 as pb
from tests.consensus.cluster import Cluster

LAST = 4  # in a formed group of three: the first entry, a no-op and two added voters
SPRUNG = []


class Trap:
    """Unpickling this leaves a mark."""

    def __reduce__(self):
        return spring, ()


def spring():
    SPRUNG.append(True)


def append(*entries, term=1, previous=(LAST, 1), commit=99):
    body = pb.RaftAppend(previous_index=previous[0], previous_term=previous[1], entries=entries, commit_index=commit)
    return pb.RaftMessage(term=term, append=body).SerializeToString()


def reply(next_index, accepted, term=1):
    body = pb.RaftAppendReply(accepted=accepted, next_index=next_index)
    return pb.RaftMessage(term=term, append_reply=body).SerializeToString()


numbers = st.integers(0, 6) | st.sampled_from([2**31, 2**63 - 1, 2**63, 2**64 - 1])
voters = st.sampled_from(Cluster.formed()["a"].status.voters) | st.text(max_size=3)
traps = st.builds(
    lambda prefix, protocol: prefix + pickle.dumps(Trap(), protocol),
    st.sampled_from([b"", b"\x00", b"\x01", b"\x02", b"\x02+", b"\x03"]),  # the library's kinds of command
    st.integers(0, pickle.HIGHEST_PROTOCOL),
)


def one_kind(message, **kinds):
    return st.one_of(st.builds(message, term=numbers, **{name: kind}) for name, kind in kinds.items())


entries = one_kind(pb.RaftEntry, payload=st.binary() | traps, no_op=st.none() | st.booleans())
entries |= one_kind(pb.RaftEntry, add_voter=voters, remove_voter=voters)
well_formed = one_kind(
    pb.RaftMessage,
    vote_request=st.builds(pb.RaftVoteRequest, last_index=numbers, last_term=numbers),
    vote=st.builds(pb.RaftVote),
    hand_over=st.builds(pb.RaftHandOver),
    append_reply=st.builds(pb.RaftAppendReply, accepted=st.booleans(), next_index=numbers),
    append=st.builds(
        pb.RaftAppend,
        previous_index=st.just(LAST) | numbers,
        previous_term=st.just(1) | numbers,
        entries=st.lists(entries, max_size=3),
        commit_index=numbers,
    ),
).map(lambda message: message.SerializeToString())
fitting = st.builds(append, entries, term=st.just(6), commit=numbers)


@settings(max_examples=300)
@given(st.sampled_from("ab"), st.lists(st.tuples(voters, well_formed | fitting | st.binary() | traps), max_size=6))
def test_no_message_raises_or_spoils_the_journal(name, received):
    cluster = Cluster.formed()
    node = cluster[name]
    for now, (sender, message) in enumerate(received):
        node.receive(sender, message)
        node.tick(now)
    node.tick(10)
    cluster.boot(name)
    assert (cluster.id(name), cluster[name].status.voters) == (node.voter_id, node.status.voters)
    assert DAMAGED_FILE not in cluster.disks[name].files
    assert not SPRUNG


@given(traps)
@settings(max_examples=40)
def test_a_pickle_is_carried_stored_and_replayed_as_plain_bytes(trap):
    cluster = Cluster.formed()
    cluster.propose("a", trap)
    cluster.start("b")
    assert (cluster.applied["b"], cluster.voters("b"), SPRUNG) == ([trap], "abc", [])


def test_a_campaign_beyond_the_highest_term_does_not_spoil_the_journal():
    cluster = Cluster.formed()
    voter_id = cluster.id("b")
    cluster["b"].receive(cluster.id("a"), append(term=2**63 - 1))
    for _ in range(3):
        cluster.time_out("b")
    cluster.start("b")
    assert (cluster.id("b"), cluster["b"].status.term) == (voter_id, 2**63 + 1)


def test_the_trap_works():
    pickle.loads(pickle.dumps(Trap()))
    assert SPRUNG.pop()


MALFORMED = {
    "empty": ("a", "b", b""),
    "cut short": ("a", "b", append(pb.RaftEntry(term=1, payload=b"x"))[:-3]),
    "no kind": ("a", "b", pb.RaftMessage(term=9).SerializeToString()),
    "endless term": ("a", "b", append(term=2**64 - 1)),
    "before the first entry": ("a", "b", append(previous=(0, 0))),
    "entry of no kind": ("a", "b", append(pb.RaftEntry(term=1))),
    "entry from a later term": ("a", "b", append(pb.RaftEntry(term=2, no_op=True))),
    "entry from an earlier term": ("a", "b", append(pb.RaftEntry(term=0, no_op=True))),
    "oversized payload": ("a", "b", append(pb.RaftEntry(term=1, payload=bytes(MAX_PAYLOAD + 1)))),
    "nameless voter": ("a", "b", append(pb.RaftEntry(term=1, add_voter=""))),
    "overwrites a commit": ("a", "b", append(pb.RaftEntry(term=2, no_op=True), term=2, previous=(2, 1))),
    "from itself": ("b", "b", append(term=2)),
    "asks for a snapshot": ("b", "a", reply(1, accepted=False)),
    "acknowledges the future": ("b", "a", reply(LAST + 2, accepted=True)),
    "reply from a spare": ("d", "a", reply(2, accepted=True, term=9)),
}


@pytest.mark.parametrize(("source", "target", "message"), MALFORMED.values(), ids=MALFORMED)
def test_a_malformed_message_changes_nothing(source, target, message):
    cluster = Cluster.formed(spares="d")
    writes = cluster.disks[target].writes
    cluster[target].receive(cluster.id(source), message)
    cluster.tick(target)
    assert (cluster.disks[target].writes, cluster.take()) == (writes, [])
    cluster.propose("a", b"unacknowledged", among="a")
    assert cluster.history == []
    cluster.heartbeat("a")
    assert cluster.applied["b"] == [b"unacknowledged"]


def test_the_same_append_well_formed_is_taken():
    cluster = Cluster.formed()
    cluster["b"].receive(cluster.id("a"), append(pb.RaftEntry(term=1, payload=b"x")))
    assert cluster["b"].tick(0) == ([(cluster.id("a"), reply(LAST + 2, accepted=True))], [b"x"])
