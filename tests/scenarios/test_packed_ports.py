"""The quiet ports of other switches stay packed until a command needs them."""

import zlib
from dataclasses import replace

import pytest

from sonic_fabric_agent.core.api.requests import Drain
from sonic_fabric_agent.core.api.views import GetSwitch
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.core.model.records import SwitchRecord
from sonic_fabric_agent.core.model.storage import Packed
from sonic_fabric_agent.lab.sim.shapes import cabled
from sonic_fabric_agent.wire.convert import decode, encode

from . import fabrics as f

LEAVES = [f"leaf{number}" for number in range(1, 5)]


@pytest.fixture
def world():
    """Twelve servers run BGP with leaf1 and leaf2, and twelve with leaf3 and leaf4."""
    cables = [(spine, leaf) for spine in ("spine1", "spine2") for leaf in LEAVES]
    cables += [(leaf, f"server{at // 2 * 12 + number}") for at, leaf in enumerate(LEAVES) for number in range(12)]
    world = f.running(
        cabled(cables, ["spine1", "spine2"]), settings=dict.fromkeys(("spine1", "spine2"), f.SERVERS_PEER)
    )
    for number in range(24):
        world.run_bgp(f"server{number}", 65001)
    world.clock.run(70)
    return world


def gossiped(world, name):
    return f.known(world, "spine1").table.records[f.record(world, name).chassis_id]


def unpacked(world):
    return [leaf for leaf in LEAVES if "ports" in vars(gossiped(world, leaf))]


def test_a_record_shrinks_and_loses_nothing(world):
    whole, packed = f.record(world, "leaf1"), decode(SwitchRecord, encode(gossiped(world, "leaf1")))
    assert [port.name for port in packed.listed] == ["Ethernet0", "Ethernet4"]
    assert packed.ports == whole.ports and len(encode(packed)) < len(encode(whole)) / 2


def test_status_unpacks_only_near_trouble_and_what_was_unpacked_is_dropped_again(world):
    assert f.status(world, "spine1").healthy and unpacked(world) == []
    world.unplug(f.end("leaf1:8"))
    world.clock.run(5)
    assert f.codes(world, "spine1") == [] and unpacked(world) == ["leaf1", "leaf2"]
    world.run_bgp("server0", None)
    world.clock.run(5)
    assert f.codes(world, "spine1") == ["server-sessions-down"]
    world.clock.run(70)
    assert unpacked(world) == []


def test_the_servers_of_a_switch_that_is_gone_are_still_shown_and_guarded(world):
    before = world.ask("spine1", GetSwitch("leaf1")).ports[2:]
    world.switches["leaf1"].power_off()
    world.clock.run(70)
    shown = world.ask("spine1", GetSwitch("leaf1"))
    assert (shown.state, shown.ports[2:]) == ("unreachable", before)
    with pytest.raises(Refused, match="last path of server0"):
        world.ask("spine1", Drain("leaf2"))


@pytest.mark.parametrize("data", [b"", b"junk", zlib.compress(b"\xff" * 9), zlib.compress(bytes(50 << 20))], ids=len)
def test_ports_that_cannot_be_unpacked_cost_only_themselves(world, data):
    good = gossiped(world, "leaf1")
    bad = decode(SwitchRecord, encode(replace(good, quiet=replace(good.quiet, packed=Packed(data, None)))))
    assert bad.ports == good.listed
