"""Healthy means that traffic flows, and the guards go by the same facts."""

import pytest

from sonic_fabric_agent.core.api import requests as r
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.daemon.metrics import Metrics
from sonic_fabric_agent.lab.sim.bgp import ROUTE_MAP_DELAY
from sonic_fabric_agent.lab.sim.switch import SimSwitch
from sonic_fabric_agent.sonic.db.interface import Db
from tests.scenarios import fabrics as f


@pytest.fixture
def world():
    return f.site()


def drain_both_spines(world):
    for spine in ("spine1", "spine2"):
        world.ask("leaf1", r.Drain(spine, force=True))


@pytest.mark.parametrize(
    ("harm", "code"),
    [
        (drain_both_spines, "rack-cut-off"),
        (lambda world: world.unplug(f.end("leaf1:12")), "no-working-edge"),
        (lambda world: world.run_bgp("router-leaf1", None), "no-working-edge"),
        (lambda world: world.run_bgp("router-leaf1", 64496, gateway=False), "default-route-gone"),
        (lambda world: world.run_bgp("server1", None), "server-sessions-down"),
    ],
)
def test_an_outage_has_a_code_an_event_and_a_metric(world, harm, code):
    def page():
        return Metrics(world.switches["leaf2"].runtime).page().decode()

    assert f.status(world).healthy and "sonic_fabric_outage{" not in page()
    harm(world)
    world.clock.run(20)
    assert code in f.codes(world, "leaf2")
    assert any(code in event.message for event in world.ask("spine1", r.GetEvents(1000)).events)
    assert "sonic_fabric_healthy 0.0" in page() and f'sonic_fabric_outage{{code="{code}",' in page()


def test_a_leaf_is_not_drained_while_a_servers_sessions_to_its_other_leaf_are_down(world):
    world.ask("leaf1", r.Drain("leaf2", dry_run=True))
    leaf = world.switches["leaf1"]
    for peer in leaf.peers_on("Ethernet8"):
        leaf.database.put(Db.STATE, "NEIGH_STATE_TABLE", peer, {"state": "Active"})
    world.clock.run(2)
    with pytest.raises(Refused, match="last path of server1"):
        world.ask("leaf1", r.Drain("leaf2"))


def test_an_undrain_is_not_refused_in_a_fabric_that_is_split(world):
    world.ask("leaf2", r.Drain("leaf1", force=True))
    world.ask("leaf2", r.Drain("leaf1", port="Ethernet4", force=True))
    world.ask("leaf2", r.Drain("leaf2", port="Ethernet0", force=True))
    world.clock.run(2)
    assert "cuts off" not in " ".join(world.ask("leaf2", r.Undrain("leaf1")).lines)
    assert not world.switches["leaf1"].is_shifted


def test_drain_wait_returns_once_the_routes_have_moved(world):
    began = world.clock.now
    world.ask("leaf1", r.Drain("spine1", wait=True))
    assert world.clock.now >= began + ROUTE_MAP_DELAY


def test_a_drained_link_keeps_its_addresses_and_is_undrained_from_either_end(world):
    before = f.all_rows(world)
    world.ask("leaf2", r.Drain("spine1", port="Ethernet0", wait=True))
    world.switches["spine1"].reboot()
    f.settle(world)
    status = f.status(world)
    assert world.sessions(f.end("spine1:0")) == [] and f.rows(world, "spine1").keys() == before["spine1"].keys()
    assert status.healthy and [warning.code for warning in status.warnings] == ["link-drained"]
    with pytest.raises(Refused, match="last path of"):
        world.ask("leaf2", r.Drain("spine2"))
    world.ask("leaf2", r.Undrain("leaf1", "Ethernet0"))
    f.settle(world)
    assert f.all_rows(world) == before


def test_a_shut_port_stays_down_through_a_reboot(world):
    world.ask("leaf2", r.ShutPort("leaf1", "etp1"))
    world.switches["leaf1"].reboot()
    f.settle(world)
    assert not world.has_carrier(f.end("leaf1:0")) and f.status(world).healthy
    with pytest.raises(Refused, match="last path of"):
        world.ask("leaf2", r.ShutPort("leaf1", "Ethernet4"))
    world.ask("leaf2", r.UnshutPort("leaf1", "Ethernet0"))
    f.settle(world)
    assert world.sessions(f.end("leaf1:0"))


def test_a_pulled_cable_is_one_problem_whose_advice_is_to_check_it(world):
    world.unplug(f.end("leaf1:0"))
    world.clock.run(3)
    (problem,) = f.status(world).problems
    assert "check the cable" in problem.message and "forget" not in problem.message


def test_events_keep_their_order_when_a_clock_steps_back(monkeypatch):
    behind, real = [0], SimSwitch.time_of_day
    monkeypatch.setattr(
        SimSwitch,
        "time_of_day",
        lambda switch: real(switch).replace("1970", str(2030 - behind[0])),
    )
    world = f.site()
    world.ask("leaf1", r.Drain("spine1", by="first"))
    behind[0] = 1
    world.ask("leaf1", r.Undrain("spine1", by="second"))
    assert [event.by for event in world.ask("leaf2", r.GetEvents(1000)).events if event.by][-2:] == ["first", "second"]


def test_a_dead_border_leaf_does_not_serve_again_when_another_switch_takes_its_cables():
    world = f.site()
    world.switches["leaf1"].power_off()
    for port in ("0", "4"):
        world.unplug(f.end(f"leaf1:{port}"))
    f.rack(world, "spare", "spine1:0", "spine2:0").power_on()
    f.settle(world)
    assert "no-working-edge" in f.codes(world, "leaf2")
