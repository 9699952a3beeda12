import zlib
from dataclasses import replace
from random import Random

import pytest

from sonic_fabric_agent.core.api.requests import Drain, Pause
from sonic_fabric_agent.core.model.errors import BadInput, Refused
from sonic_fabric_agent.core.model.messages import Packet, PeerMessage, Update
from sonic_fabric_agent.core.model.records import SwitchRecord
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from sonic_fabric_agent.sonic.db.interface import Db
from sonic_fabric_agent.wire import peer_pb2
from sonic_fabric_agent.wire.convert import encode

from . import fabrics as f


@pytest.fixture
def world():
    return f.running(two_tiers(2, 3), off=["leaf3"])


def test_a_full_disk_takes_on_nothing_new_and_still_restores(world):
    spine, before = world.switches["spine2"], f.rows(world, "spine2")
    f.watched(world)
    spine.disk.full = True
    world.switches["leaf3"].power_on()
    world.clock.run(10)
    spine.reboot()
    world.clock.run(20)
    assert f.rows(world, "spine2") == before
    assert f.record(world, "spine2").reason.code == "disk-error"
    assert f.verdict(f.port(world, "leaf3:0")) == ("up", None)
    spine.disk.full = False
    f.settle(world)
    assert f.status(world).healthy


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"", lambda data: data.replace(b"1", b"2", 1)])
def test_a_damaged_state_file_is_kept_reported_and_relearnt(world, damage):
    leaf, before = world.switches["leaf2"], f.writes(world)
    leaf.stop_agent()
    damaged = leaf.disk.files["state"] = damage(leaf.disk.files["state"])
    leaf.start_agent()
    f.settle(world)
    assert leaf.disk.files["state.damaged"] == damaged
    assert [(warning.switch, warning.code) for warning in f.status(world).warnings] == [("leaf2", "state-damaged")]
    assert f.writes(world) == before


def test_a_state_file_from_a_later_version_is_left_alone(world):
    leaf = world.switches["leaf2"]
    leaf.stop_agent()
    content = b"sonic-fabric-agent state 3\nwhatever comes next"
    leaf.disk.files["state"] = content + zlib.crc32(content).to_bytes(4)
    before = dict(leaf.disk.files)
    with pytest.raises(Refused, match="from a later version: it has format 3"):
        leaf.start_agent()
    assert leaf.disk.files == before


def test_a_typo_in_a_file_changes_nothing_even_across_a_reboot(world):
    spine, before = world.switches["spine1"], f.rows(world, "spine1")
    f.configure(world, "spine1", "top_spin = true")
    spine.reboot()
    f.settle(world)
    assert (f.rows(world, "spine1"), f.record(world, "spine1").layer) == (before, 0)
    (warning,) = f.status(world).warnings
    assert "agent.toml, line 1" in warning.message and "Did you mean top_spine?" in warning.message


def test_the_time_of_day_changes_nothing(world):
    before, rng = f.writes(world), Random(0)
    for switch in world.switches.values():
        switch.time_of_day = lambda: rng.choice(("1970-01-01T00:00:00Z", "2099-01-01T00:00:00Z"))
        switch.stop_agent()
        switch.start_agent()
    f.settle(world)
    world.clock.run(5)
    world.streams.delivered.clear()
    world.clock.run(60)
    assert f.view(world, "leaf1").configuration.last_check[:4] in ("1970", "2099")
    assert f.writes(world) == before and "Update" not in world.streams.delivered


def sessions_of(world, name):
    return {neighbour.hello.name: neighbour.session for neighbour in f.known(world, name).neighbours}


def test_a_malformed_message_costs_that_stream_only(world):
    before = f.writes(world)
    world.switches["spine1"].runtime.received(sessions_of(world, "spine1")["leaf1"], b"\xff\xff\xff", world.clock.now)
    assert sessions_of(world, "spine1").keys() == {"leaf2"}
    f.settle(world)
    assert f.writes(world) == before and f.status(world).healthy


@pytest.mark.parametrize(
    "spoil",
    [
        lambda good: encode(replace(good, lease=replace(good.lease, subnet_v4="10.0.0.300/23"))),
        lambda good: encode(replace(good, chassis_id="nobody")),
        lambda good: encode(replace(good, version=2**63)),
        lambda good: encode(replace(good, listed=good.ports * 300)),
        lambda good: encode(replace(good, state="\x00!")),
        lambda good: encode(good).replace(b"leaf1", b"lea\xff1"),
        lambda good: encode(good)[:-1],
    ],
)
def test_a_corrupt_record_costs_that_record_only(world, spoil):
    sessions, good = sessions_of(world, "spine1"), replace(f.record(world, "leaf1"), version=999)
    other = SwitchRecord("06:00:00:00:00:01", 1, 1, "other")
    message = peer_pb2.PeerMessage.FromString(encode(PeerMessage(f.known(world, "leaf1").ledger.position, None)))
    message.update.records.extend([spoil(good), encode(other)])
    message.update.entries.append(b"\xff")
    world.switches["spine1"].runtime.received(sessions["leaf1"], message.SerializeToString(), world.clock.now)
    records = f.known(world, "spine1").table.records
    assert records[good.chassis_id].version < 999 and records[other.chassis_id] == other
    assert sessions_of(world, "spine1") == sessions


def test_an_exception_in_an_operation_fails_that_operation_only(world, monkeypatch, caplog):
    runtime = world.switches["leaf2"].runtime
    monkeypatch.setattr("sonic_fabric_agent.admin.drains.change_local_config", lambda *_, **__: 1 / 0)
    for asked in ("leaf1", "leaf2"):
        with pytest.raises(Refused, match=r"failed unexpectedly \(ZeroDivisionError"):
            world.ask(asked, Drain("leaf2", dry_run=True))
    assert "Traceback" in caplog.text
    assert world.switches["leaf2"].runtime is runtime and f.status(world, "leaf2").healthy


def test_an_unreadable_agent_toml_is_named(world, monkeypatch):
    disk = world.switches["spine1"].disk

    def read(name):
        if name == "agent.toml":
            raise IsADirectoryError(21, "Is a directory")
        return disk.files.get(name)

    monkeypatch.setattr(disk, "read", read)
    with pytest.raises(Refused, match=r"agent\.toml cannot be read on spine1: Is a directory"):
        world.ask("leaf1", Drain("spine1", dry_run=True))
    assert f.status(world).healthy


@pytest.mark.parametrize(
    ("question", "refusal"), [(b"\xc2\x3e\x03new", "leaf2 is too old"), (b"\xff", "request is malformed")]
)
def test_a_request_that_cannot_be_read_is_refused_by_its_switch_and_costs_no_stream(
    world, monkeypatch, question, refusal
):
    streams = set(world.streams.halves)
    world.streams.as_bytes = True
    monkeypatch.setattr("sonic_fabric_agent.admin.context.encode_request", lambda _: question)
    with pytest.raises((Refused, BadInput), match=refusal):
        world.ask("leaf1", Pause("leaf2"))
    assert set(world.streams.halves) == streams


def test_a_packet_of_a_later_version_costs_no_stream(world):
    streams, sender = set(world.streams.halves), f.known(world, "leaf1")
    world.streams.as_bytes = True
    for neighbour in sender.neighbours:
        packet = Packet((sender.record.boot, neighbour.hello.boot), None)
        world.streams.send(neighbour.session, PeerMessage(sender.ledger.position, packet))
    world.clock.run(1)
    assert set(world.streams.halves) == streams


def test_a_flood_of_invented_switches_keeps_no_real_one_out(world, monkeypatch):
    for module in ("table", "protocol"):
        monkeypatch.setattr(f"sonic_fabric_agent.core.gossip.{module}.MAX_SWITCHES", 50)
    invented = tuple(SwitchRecord(f"06:00:00:00:00:{i:02x}", i, 1, "x") for i in range(200))
    sender, before = f.known(world, "leaf1"), f.rows(world, "leaf2")
    for neighbour in sender.neighbours:
        world.streams.send(neighbour.session, PeerMessage(sender.ledger.position, Update(invented, (), False)))
    world.clock.run(1)
    world.switches["leaf3"].power_on()
    f.settle(world)
    assert f.status(world).healthy and f.status(world).switches == 5 and f.rows(world, "leaf2") == before


def test_hostile_text_stays_text(world):
    nasty = "x\x1b[2J\n no router bgp\u202e" + "y" * 100_000
    f.rack(world, "server1", "leaf1:8", server=True)
    world.clock.run(1)
    world.lldp_runs = False
    row = {**world.lldp_row(f.end("server1:eth1")), "lldp_rem_sys_name": nasty, "lldp_rem_port_id": nasty}
    world.switches["leaf1"].database.put(Db.APPL, "LLDP_ENTRY_TABLE", "Ethernet8", row)
    metadata = world.switches["leaf2"].database.config["DEVICE_METADATA"]["localhost"]
    f.put(world, "leaf2", "DEVICE_METADATA|localhost", {**metadata, "hostname": nasty})
    f.settle(world)
    shown = f.view(world, "leaf1").ports[2].peer.name
    assert shown.startswith("x?[2J? no router bgp?") and len(shown) == 64
    names = {row["name"] for row in world.switches["spine1"].database.config["BGP_NEIGHBOR"].values()}
    assert names == {"leaf1", "x__2J__no_router_bgp_" + "y" * 42}
