from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonic_fabric_agent.core.model import ledger as module
from sonic_fabric_agent.core.model.entries import LedgerEntry, LedgerWrite, Origin
from sonic_fabric_agent.core.model.errors import NeedsLevel, Refused
from sonic_fabric_agent.core.model.ledger import Ledger
from sonic_fabric_agent.core.model.objects import LEASE, TOMBSTONE, Edit, delete, put
from sonic_fabric_agent.core.model.records import Lease, Tombstone
from sonic_fabric_agent.core.model.settings import Settings
from sonic_fabric_agent.wire.convert import Protobuf, decode, encode

both_levels = pytest.mark.parametrize("level", [1, 2])


def new_ledger(level=2):
    return Ledger((LedgerEntry("g", 0, Origin("f", 1, "v"), Settings(), level=level),), Protobuf)


def lease(number, name="s"):
    return Lease(f"02:00:00:00:00:{number:02x}", name, f"10.9.0.{number}", f"10.0.{number}.0/24", None, number, 3, 10)


def commit(ledger, *edits):
    ledger.extend([entry := decode(LedgerEntry, encode(ledger.next_entry(*edits)))])
    return entry


@both_levels
def test_an_entry_worked_out_from_another_state_is_passed_over(level):
    ledger = new_ledger(level)
    one, other = (ledger.next_entry(put(lease(number))) for number in (1, 2))
    ledger.extend([replace(other, group="old"), one, other, replace(other, index=5)])
    assert list(ledger.leases.values()) == [lease(1)]


def test_an_entry_of_a_leader_that_does_not_know_the_level_is_passed_over():
    ledger = new_ledger()
    ledger.extend([LedgerEntry("g", 1, leases=(lease(1),))])
    assert not ledger.leases and ledger.position.length == 1


@both_levels
def test_an_edit_against_an_old_revision_is_refused(level):
    ledger, key = new_ledger(level), lease(1).chassis_id
    commit(ledger, put(lease(1), expected=0))
    read_at = ledger.revision("lease", key)
    commit(ledger, put(lease(1, "renamed"), read_at))
    for edit in (put(lease(1), read_at), put(lease(1), 0), delete(LEASE, key, read_at)):
        with pytest.raises(Refused, match="Another change came first"):
            ledger.next_entry(edit)


def test_an_entry_with_one_wrong_expectation_changes_nothing():
    ledger = new_ledger()
    entry = ledger.next_entry(put(lease(1)), put(lease(2)))
    ledger.extend([replace(entry, writes=(entry.writes[0], replace(entry.writes[1], expected=9)))])
    assert not ledger.leases and ledger.position.length == 2


def test_level_1_holds_no_other_kind():
    with pytest.raises(NeedsLevel):
        new_ledger(1).next_entry(Edit("rack", "", b"anything"))


def test_a_corrupt_entry_leaves_no_trace():
    ledger = new_ledger()
    entry = ledger.next_entry(put(lease(1)))
    for bad in (LedgerWrite("lease", "k", b"\xff", 0), LedgerWrite("lease", "another", encode(lease(2)), 0)):
        with pytest.raises(ValueError):
            ledger.extend([replace(entry, writes=(*entry.writes, bad))])
    assert not ledger.leases and ledger.position == new_ledger().position


@both_levels
def test_a_fork_shows_in_the_position(level):
    one, other = new_ledger(level), new_ledger(level)
    commit(one, put(lease(1)))
    assert not one.forks_from(other.position)
    commit(other, put(lease(2)))
    for ledger in (one, other):
        commit(ledger, put(lease(3)))
    assert one.position.length == other.position.length and one.forks_from(other.position)
    commit(one, put(lease(4)))
    assert one.forks_from(other.position) and not one.forks_from(replace(other.position, hash=None))


def edits_for(step):
    action, number = step
    key, stone = lease(number).chassis_id, Tombstone(lease(number).chassis_id, "s", lease(number))
    return {
        "grant": (delete(TOMBSTONE, key), put(lease(number))),
        "remove": (delete(LEASE, key), put(stone)),
        "purge": (delete(TOMBSTONE, key),),
        "set": (put(Settings(bgp_keepalive=number)),),
    }[action]


steps = st.lists(st.tuples(st.sampled_from(["grant", "remove", "purge", "set"]), st.integers(1, 3)), max_size=25)


@given(steps)
def test_both_levels_come_to_the_same_objects(steps):
    ledgers = new_ledger(1), new_ledger(2)
    for step in steps:
        assert not commit(ledgers[0], *edits_for(step)).writes and commit(ledgers[1], *edits_for(step)).writes
    assert set(ledgers[0].objects()) == set(ledgers[1].objects())


@given(steps, st.integers(0, 25))
def test_a_follower_that_is_any_way_behind_catches_up_across_snapshots(steps, behind_from):
    leader, follower, whole = new_ledger(), new_ledger(), new_ledger()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "SNAPSHOT_AFTER", 0)
        leader = new_ledger()
        entries = [commit(leader, Edit("rack", "", b"unknown here"))]
        entries += [commit(leader, *edits_for(step)) for step in steps]
    whole.extend(entries)
    follower.extend(entries[:behind_from])
    follower.extend(decode(LedgerEntry, encode(entry)) for entry in leader.entries_from(follower.position.length))
    for ledger in (leader, follower, Ledger(leader.entries, Protobuf)):
        assert (set(ledger.objects()), ledger.position.hash) == (set(whole.objects()), whole.position.hash)
        assert (ledger.position, ledger.leases, ledger.removed) == (whole.position, whole.leases, whole.removed)


@both_levels
def test_only_level_2_is_bounded(level):
    ledger = new_ledger(level)
    for count in range(3000):
        commit(ledger, put(lease(1, f"name {count}")))
    assert (sum(len(encode(entry)) for entry in ledger.entries) < 2 * module.SNAPSHOT_AFTER) == (level == 2)
