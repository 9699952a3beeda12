"""This release beside a later one, which is emulated: by this code at a higher level, and by doctored data."""

import json
from dataclasses import replace

import pytest

from sonic_fabric_agent.cli.backup_file import as_document, read_backup
from sonic_fabric_agent.core.api.requests import (
    ChangeSettings,
    Drain,
    FinalizeUpgrade,
    GetBackup,
    Join,
    Recover,
    Restore,
    Unconfigure,
)
from sonic_fabric_agent.core.api.views import GetUpgradeStatus
from sonic_fabric_agent.core.model.entries import LedgerWrite
from sonic_fabric_agent.core.model.errors import BadInput, Refused
from sonic_fabric_agent.core.model.objects import Edit, put
from sonic_fabric_agent.core.model.records import Link, Peer
from sonic_fabric_agent.lab.sim.invariants import check_addresses_unique
from sonic_fabric_agent.lab.sim.releases import NEXT, OWN
from sonic_fabric_agent.lab.sim.shapes import cabled, two_tiers
from sonic_fabric_agent.runtime.state_file import StateFile
from sonic_fabric_agent.sonic.reconcile import OwnedRow
from sonic_fabric_agent.wire import admin, peer_pb2
from sonic_fabric_agent.wire.convert import encode

from . import fabrics as f

NEW_FIELD = b"\xc2\x3e\x03new"  # field 1000


@pytest.fixture
def world():
    world = f.running(two_tiers(3, 3), off=["leaf3"])
    world.streams.as_bytes = True
    return world


def commit(world, *edits, spoil=lambda entry: entry, at="leaf1"):
    leader = f.status(world, at).leader
    f.agent(world, leader).propose(spoil(f.known(world, leader).ledger.next_entry(*edits)))
    world.switches[leader].wake()
    world.clock.run(3)


def restart_with(world, name, change):
    switch = world.switches[name]
    switch.stop_agent()
    file = StateFile(switch.disk)
    file.save(change(file.load()))
    switch.reboot()
    world.clock.run(10)


def problems(world, name="leaf1"):
    return {(problem.switch, problem.code) for problem in f.status(world, name).problems}


def test_a_record_with_unknown_values_is_relayed_and_cuts_nobody_off(world, monkeypatch):
    agent, streams, before = f.agent(world, "spine1"), set(world.streams.halves), f.writes(world)
    real = agent._record_after
    monkeypatch.setattr(agent, "_record_after", lambda *given: replace(real(*given), state="rebooting"))
    agent.wake()
    world.clock.run(30)
    world.streams.delivered.clear()
    world.clock.run(60)
    assert set(world.streams.halves) == streams and f.writes(world) == before and "Pull" not in world.streams.delivered
    relayed = f.known(world, "spine3").table.records[agent.record.chassis_id]
    assert b"rebooting" in encode(relayed)
    assert [(w.switch, w.code) for w in f.status(world, "spine3").warnings] == [("spine1", "newer-record")]
    world.switches["leaf3"].power_on()
    world.clock.run(10)
    assert f.verdict(f.port(world, "leaf3:0")) == ("up", None)


def test_no_voter_skips_a_corrupt_entry_and_recover_goes_on_from_there(world):
    commit(world, spoil=lambda entry: replace(entry, writes=(LedgerWrite("lease", "k", b"\xff", 0),)))
    world.switches["leaf3"].power_on()
    world.clock.run(30)
    assert {(f"spine{n}", "ledger-corrupt") for n in (1, 2, 3)} <= problems(world)
    assert f.status(world).leader is None and f.record(world, "leaf3").lease is None
    world.ask("leaf1", Recover())
    f.settle(world)
    assert f.status(world).healthy
    check_addresses_unique(world)


def test_an_entry_with_an_unknown_field_is_kept_and_relayed_but_not_acted_on(world):
    before = f.all_rows(world)
    commit(world, spoil=lambda entry: replace(entry, unknown=NEW_FIELD))
    world.switches["leaf3"].power_on()
    world.switches["leaf2"].reboot()
    world.clock.run(30)
    assert {f.verdict(f.record(world, name)) for name in world.switches} == {("held", "upgrade-required")}
    assert NEW_FIELD in world.switches["leaf3"].disk.files["ledger"] and f.record(world, "leaf3").lease is None
    assert f.status(world).leader is None and before.items() <= f.all_rows(world).items()
    with pytest.raises(Refused, match="too old for this fabric"):
        world.ask("leaf1", Recover())


def test_an_agent_below_the_fabrics_level_keeps_its_rows_relays_and_never_leads():
    topology = cabled([("spine1", "leaf1"), ("spine2", "leaf1"), ("leaf1", "below1")], ["spine1", "spine2"])
    world = f.running(topology)
    for switch in world.switches.values():
        switch.install(NEXT)
    f.settle(world)
    assert "from level 2 to level 3" in world.ask("below1", FinalizeUpgrade()).lines[0]
    world.clock.run(1)
    before = f.rows(world, "leaf1")
    world.switches["leaf1"].install(OWN)
    world.switches["leaf1"].reboot()
    world.clock.run(10)
    with pytest.raises(Refused, match=r"pending on leaf1\."):
        world.ask("below1", ChangeSettings({"ipv6": "false"}))
    world.clock.run(10)
    assert f.verdict(f.record(world, "leaf1")) == ("held", "upgrade-required") and f.rows(world, "leaf1") == before
    assert f.record(world, "below1").lease.subnet_v6 is None  # which only leaf1 can have told it
    with pytest.raises(Refused, match="too old for this fabric"):
        world.ask("below1", Drain("leaf1", force=True))

    world.switches["spine1"].install(OWN)
    for _ in range(60):
        world.clock.run(0.5)
        assert not any(
            f.record(world, name).raft_status.leader
            for name in ("spine1", "leaf1")
            if f.record(world, name).raft_status
        )
    assert f.status(world).leader == "spine2"
    for name in ("spine1", "leaf1"):
        world.switches[name].install(NEXT)
    world.clock.run(10)  # neighbours that restart together may take some seconds to hear each other
    assert f.status(world).healthy and f.record(world, "leaf1").lease.subnet_v6 is None


def test_a_fork_is_reported_stops_the_leasing_and_is_mended_by_recover(world):
    def forked(state):
        *entries, last = state.local_state.entries
        return replace(state, local_state=replace(state.local_state, entries=(*entries, replace(last, writes=()))))

    restart_with(world, "leaf2", forked)
    before = f.all_rows(world)
    world.switches["leaf3"].power_on()
    world.clock.run(20)
    assert {("leaf2", "ledger-fork"), ("spine1", "ledger-fork")} <= problems(world)
    assert f.record(world, "leaf3").lease is None
    world.ask("leaf1", Recover())
    f.settle(world)
    assert f.status(world).healthy and all(f.rows(world, name) == before[name] for name in ("leaf1", "leaf2"))
    check_addresses_unique(world)


def holds_the_news(world, name):
    ledger = f.known(world, name).ledger
    objects = {(each.kind, each.key): each.data for each in ledger.objects()}
    return objects.get(("rack", "a")) == b"\x00\xff" and NEW_FIELD in objects["settings", ""]


def test_newer_settings_and_objects_outlast_settings_set_recover_and_a_backup(world):
    commit(
        world, put(replace(f.known(world, "leaf1").ledger.settings, unknown=NEW_FIELD)), Edit("rack", "a", b"\x00\xff")
    )
    world.ask("leaf1", ChangeSettings({"server_asn": "65001"}))
    f.settle(world)
    assert holds_the_news(world, "leaf2") and f.status(world).healthy
    file = json.dumps(as_document(world.ask("leaf1", GetBackup()))).encode()

    for name in ("spine1", "spine2"):
        world.switches[name].power_off()
    world.clock.run(10)
    world.ask("leaf1", Recover())
    f.settle(world)
    assert holds_the_news(world, "leaf2")

    for name in ("spine1", "spine2", "spine3", "leaf1", "leaf2"):
        world.switches[name].wipe_state()
    f.settle(world)
    assert not holds_the_news(world, "leaf2")
    world.ask("leaf1", Restore(read_backup(file, "backup.json")))
    f.settle(world)
    assert holds_the_news(world, "leaf2") and f.known(world, "leaf2").ledger.settings.server_asn == 65001
    with pytest.raises(BadInput, match="level 3, from a later release"):
        read_backup(file.replace(b'"level": 2', b'"level": 3'), "backup.json")


def test_join_copies_objects_that_it_does_not_understand():
    world = f.world_of(cabled([("spine1", "leaf1"), ("spine2", "leaf2")], ["spine1", "spine2"]))
    for name in ("spine1", "spine2"):
        world.switches[name].disk.files["agent.toml"] = b"top_spine = true\ntop_spine_count = 1"
    world.power_on()
    f.settle(world)
    commit(world, Edit("rack", "both", b"stays"))
    commit(world, Edit("rack", "both", b"moves"), Edit("rack", "one", b"moves"), at="leaf2")
    f.plug(world, "spine1:4", "leaf2:4")
    world.clock.run(5)
    assert "Both fabrics have the rack 'both'" in " ".join(world.ask("spine2", Join()).lines)
    world.clock.run(5)
    sites = {each.key: each.data for each in f.known(world, "spine2").ledger.objects() if each.kind == "rack"}
    assert sites == {"both": b"stays", "one": b"moves"}


def test_a_relayed_request_with_an_unknown_field_is_refused(world, monkeypatch):
    def newer(request):
        relayed = peer_pb2.RelayedRequest.FromString(admin.encode_request(request))
        relayed.drain.MergeFromString(NEW_FIELD)
        return relayed.SerializeToString()

    monkeypatch.setattr("sonic_fabric_agent.admin.context.encode_request", newer)
    with pytest.raises(Refused, match="spine1 is too old for this request"):
        world.ask("leaf1", Drain("spine1"))
    assert not f.record(world, "spine1").drained


def test_a_request_that_release_0_1_lacks_is_relayed_by_name():
    status = f.running(two_tiers(1, 1)).ask("leaf1", GetUpgradeStatus())
    assert admin.decode_request(admin.encode_request(GetUpgradeStatus()), {"GetUpgradeStatus": GetUpgradeStatus})
    assert admin.decode_response(admin.encode_response(status), type(status)) == status


def test_after_a_rollback_the_known_part_of_agent_toml_stands(world):
    newer = b"version = 2\ntop_spine = true\ntop_spine_count = 3\ndrained = true\nprobes = 5\n[fabric]\nevpn = true\n"
    world.switches["spine1"].disk.files["agent.toml"] = newer
    restart_with(world, "spine1", lambda state: replace(state, settings=newer))
    record = f.record(world, "spine1")
    assert (record.state, record.layer, record.drained) == ("ready", 0, True)
    assert [warning.code for warning in record.warnings] == ["bad-file"]


def test_after_a_rollback_a_row_in_an_unknown_table_is_kept_and_restored(world):
    row = OwnedRow("VXLAN_TUNNEL", "vtep", {"src_ip": "100.127.0.3"}, None)
    restart_with(world, "leaf1", lambda s: replace(s, ownership=replace(s.ownership, rows=(*s.ownership.rows, row))))
    config = world.switches["leaf1"].database.config
    assert f.status(world).healthy and config["VXLAN_TUNNEL"] == {row.key: row.fields}
    world.ask("leaf1", Unconfigure(""))
    assert not config["VXLAN_TUNNEL"]


def test_after_a_rollback_a_state_with_unknown_values_is_kept_whole(world):
    def newer(state):
        links = (*state.local_state.links, Link("Ethernet16", Peer("hypervisor")))
        return replace(state, unknown=NEW_FIELD, local_state=replace(state.local_state, links=links))

    before = f.rows(world, "leaf1")
    restart_with(world, "leaf1", newer)
    world.ask("leaf1", ChangeSettings({"pools_v4": "10.0.0.0/16"}, append=True))  # which rewrites its state file
    world.clock.run(2)
    files = world.switches["leaf1"].disk.files
    assert f.verdict(f.record(world, "leaf1")) == ("held", "upgrade-required") and f.rows(world, "leaf1") == before
    assert "state.damaged" not in files and all(
        part in files["state"] for part in (b"hypervisor", NEW_FIELD, b"10.0.0.0")
    )
