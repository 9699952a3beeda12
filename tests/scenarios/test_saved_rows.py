"""Rows that the agent once wrote, and that an old `config save` brings back."""

import pytest

from sonic_fabric_agent.core.api import requests as r
from tests.scenarios import fabrics as f


@pytest.mark.parametrize("again", ["reboot", "reload_config"])
@pytest.mark.parametrize(
    ("do", "undo"),
    [
        (r.Drain("leaf1", force=True), r.Undrain("leaf1")),
        (r.Drain("leaf1", port="Ethernet0"), r.Undrain("leaf1", "Ethernet0")),
        (r.ShutPort("leaf1", "Ethernet0"), r.UnshutPort("leaf1", "Ethernet0")),
        (r.AddEdge("leaf1", "Ethernet16", "192.0.2.9/29", "192.0.2.14", 64497), r.RemoveEdge("leaf1", "Ethernet16")),
        (r.Pin("leaf1", loopback="100.127.9.9"), r.Pin("leaf1", loopback="100.127.9.8")),
        (r.ChangeSettings({"ipv6": "true"}), r.ChangeSettings({"ipv6": "false"}, force=True)),
    ],
    ids=["drain", "link drain", "shut", "edge", "pin", "ipv6"],
)
def test_what_was_undone_after_the_save_stays_undone(do, undo, again):
    world = f.site()
    leaf = world.switches["leaf1"]
    world.ask("leaf2", do)
    world.clock.run(2)
    leaf.save_config()
    world.ask("leaf2", undo)
    f.settle(world)
    before = f.rows(world, "leaf1")
    getattr(leaf, again)()
    world.clock.run(3)
    f.settle(world)
    assert f.rows(world, "leaf1") == before and not leaf.is_shifted
    assert f.port(world, "leaf1:0").state == "up" and f.status(world).healthy


@pytest.mark.parametrize("again", ["reboot", "reload_config"])
def test_a_saved_drain_is_recognised_though_its_port_comes_back_shut(again):
    world = f.site()
    leaf = world.switches["leaf1"]
    for command in (r.Drain("leaf1", port="Ethernet0"), r.ShutPort("leaf1", "Ethernet0")):
        world.ask("leaf2", command)
    leaf.save_config()
    for command in (r.Undrain("leaf1", "Ethernet0"), r.UnshutPort("leaf1", "Ethernet0")):
        world.ask("leaf2", command)
    f.settle(world)
    getattr(leaf, again)()
    world.clock.run(3)
    f.settle(world)
    assert len(world.sessions(f.end("leaf1:0"))) == 2


def test_a_reboot_is_one_event():
    world = f.site()
    world.switches["leaf1"].reboot()
    f.settle(world)
    texts = [event.message for event in world.ask("leaf2", r.GetEvents(1000, switch="leaf1")).events]
    assert sum(text.startswith("Restored") for text in texts) == 1
    assert not any(text.startswith("Repaired") for text in texts)
