"""Probes and auto_drain in the simulator. `tests/lab/test_traffic.py` has real packets."""

from collections import Counter

import pytest

from sonic_fabric_agent.core.api import requests
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.core.topology.convergence import ROUTES_SPREAD
from sonic_fabric_agent.lab.impairment import Impairment
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from sonic_fabric_agent.lab.sim.traffic import cut_off
from sonic_fabric_agent.selftest.neighbours import Neighbours
from sonic_fabric_agent.selftest.results import Result, outcome_of
from sonic_fabric_agent.sonic.db.interface import Db

from . import fabrics as f

LOSSY = Impairment(loss=10)


def running(spines=2, leaves=2, auto_drain=False):
    world = f.running(two_tiers(spines, leaves))
    world.ask("leaf1", requests.ChangeSettings({"auto_drain": str(auto_drain)}))
    world.clock.run(4)
    return world


def found(world):
    status = f.status(world, "spine1")
    cables = ((each.code, f.end(f"{each.switch}:{each.port[8:]}")) for each in (*status.problems, *status.warnings))
    return sorted((code, str(min(end, *world.far_ends(end)))) for code, end in cables)


def shut(world):
    return sorted(str(end) for end, _ in world.cables() if not world.sessions(end))


def selftest(world, name):
    return outcome_of("probes", "", Neighbours(f.view(world, name), None).probes)


def flap(world, times):
    for _ in range(times):
        world.unplug(f.end("leaf1:0"))
        world.clock.run(2)
        f.plug(world, "leaf1:0", "spine1:0")
        world.clock.run(3)


@pytest.mark.parametrize(
    ("impairment", "code", "seconds"),
    [
        (Impairment(loss=1), "link-lossy", 60),
        (LOSSY, "link-lossy", 15),
        (Impairment(loss=80), "link-lossy", 40),
        (Impairment(loss=100), "link-lossy", 45),  # the sessions stay up, as when only the chip drops
        (Impairment(max_frame=9113), "large-frames-dropped", 15),
    ],
)
def test_the_cable_is_named_until_it_is_mended(impairment, code, seconds):
    world = running()
    assert selftest(world, "leaf1").result is Result.PASS
    world.impair(f.end("leaf1:4"), impairment)
    world.clock.run(seconds)
    assert found(world) == [(code, "leaf1:Ethernet4")] and not f.status(world).healthy and not shut(world)
    assert selftest(world, "leaf1").result is Result.FAIL
    world.impaired.clear()
    world.clock.run(40)
    assert found(world) == []


def test_frames_that_just_fit_and_ends_of_unequal_mtu_are_no_fault_of_the_cable():
    world = running()
    world.impair(f.end("leaf1:4"), Impairment(max_frame=9114))
    f.put(
        world,
        "leaf1",
        "PORT|Ethernet0",
        {**world.switches["leaf1"].database.config["PORT"]["Ethernet0"], "mtu": "1500"},
    )
    world.clock.run(2)
    world.impair(f.end("leaf1:0"), Impairment(max_frame=1514))
    world.clock.run(60)
    assert found(world) == []


def test_short_interruptions_are_not_loss():
    world = running()
    for seconds in (1, 3, 1, 8):
        world.impair(f.end("leaf1:0"), Impairment(loss=100))
        world.clock.run(seconds)
        world.impaired.clear()
        world.clock.run(4)
        assert found(world) == []


def test_a_chip_that_turns_nothing_back_is_no_fault_but_one_that_stops_is():
    world = f.world_of(two_tiers(2, 2))
    world.switches["spine1"].probes.turns_back = False
    world.power_on()
    world.clock.run(120)
    assert found(world) == [] and f.view(world, "leaf1").ports[0].probing == "cannot-be-probed"
    outcome = selftest(world, "leaf1")
    assert outcome.result is Result.NOT_APPLICABLE and outcome.message.endswith("returned: Ethernet0.")

    world.switches["spine2"].probes.turns_back = False
    world.switches["leaf1"].reboot()  # it must remember that they did return
    world.clock.run(60)
    assert found(world) == [("link-lossy", "leaf1:Ethernet4"), ("link-lossy", "leaf2:Ethernet4")]


def test_a_switch_sends_under_100_a_second_however_many_links_are_bad():
    world = running(1, 24)
    spine = world.switches["spine1"].runtime.probes

    def rate():
        before = Counter(spine.sent)
        world.clock.run(20)
        return (spine.sent - before).total() / 20

    idle = rate()
    for end, _ in world.cables():
        world.impair(end, LOSSY)
    assert 0 < idle < 40 < rate() < 100
    assert len(found(world)) == 24


def test_relayed_packets_go_round_a_bad_link():
    world = running()
    for near, other in (("leaf1", "leaf2"), ("leaf2", "leaf1")):
        world.impaired.clear()
        world.impair(f.end(f"{near}:0"), LOSSY)
        world.clock.run(45)
        path = f.known(world, near).graph.path(f.record(world, "spine1").boot)
        assert path == tuple(f.record(world, name).boot for name in (near, "spine2", other, "spine1"))


def test_explain_gives_the_probes_and_sonics_counters():
    world = running()
    put = world.switches["leaf1"].database.put
    put(Db.COUNTERS, "COUNTERS_PORT_NAME_MAP", "", {"Ethernet0": "oid:0x1"})
    counts = {"SAI_PORT_STAT_IF_IN_ERRORS": "7", "SAI_PORT_STAT_IF_IN_FEC_NOT_CORRECTABLE_FRAMES": "3"}
    put(Db.COUNTERS, "COUNTERS", "oid:0x1", {**counts, "SAI_PORT_STAT_IF_OUT_ERRORS": "N/A"})
    put(Db.COUNTERS, "RATES", "oid:0x1", {"FEC_PRE_BER": "2.5e-09", "FEC_POST_BER": "-1"})
    steps = {each.step: each.message for each in world.ask("spine1", requests.Explain("leaf1", "Ethernet0")).steps}
    assert steps["counters"] == "SONiC has receive errors 7, FEC uncorrectable 3, bit errors before FEC 2.5e-09."
    assert steps["probes"].startswith("The link is clean.")


def test_a_lossy_link_is_drained_and_must_stay_clean_longer_each_time():
    world = running(auto_drain=True)
    for hold in (60, 120):
        world.impair(f.end("leaf1:0"), LOSSY)
        world.clock.run(200)
        assert shut(world) == ["leaf1:Ethernet0"] and found(world) == [("auto-drained", "leaf1:Ethernet0")]
        assert f.status(world).healthy
        world.impaired.clear()
        world.clock.run(hold)
        assert shut(world) == ["leaf1:Ethernet0"]
        world.clock.run(40)
        assert shut(world) == found(world) == []
    assert sum(each.by == "auto_drain" for each in world.ask("leaf2", requests.GetEvents(500)).events) == 2


@pytest.mark.parametrize(("spines", "most"), [(1, 0), (2, 1), (3, 1), (4, 2)])
def test_when_every_link_goes_bad_half_of_the_uplinks_stay(spines, most):
    world = running(spines, 3, auto_drain=True)
    for end, _ in world.cables():
        world.impair(end, LOSSY)
    for _ in range(160):
        world.clock.run(0.5)
        assert not cut_off(world, {"leaf1", "leaf2", "leaf3"})
    assert max(Counter(end[:5] for end in shut(world)).values(), default=0) == most


def test_a_drained_link_returns_when_it_is_needed_or_the_setting_goes():
    world = running(auto_drain=True)
    world.impair(f.end("leaf1:0"), LOSSY)
    world.clock.run(20)
    for name in ("leaf1", "spine1"):
        with pytest.raises(Refused, match="auto_drain=false"):
            world.ask(name, requests.Undrain("", "Ethernet0"))
    with pytest.raises(Refused, match="last path"):
        world.ask("leaf1", requests.Drain("spine2"))

    world.unplug(f.end("leaf2:4"))  # leaf1 still has an uplink, but to a spine that leads nowhere
    world.clock.run(5)
    assert not cut_off(world, {"leaf1", "leaf2"})
    f.plug(world, "leaf2:4", "spine2:4")
    world.clock.run(25)
    assert shut(world) == ["leaf1:Ethernet0"]
    report = world.ask("leaf2", requests.ChangeSettings({"auto_drain": "false"}))
    assert "These bad links carry traffic again: leaf1:Ethernet0 to spine1:Ethernet0." in report.lines
    world.clock.run(2)
    assert shut(world) == []


def test_a_flapping_link_is_drained_but_not_that_of_a_switch_that_reboots_or_is_shut():
    world = running(auto_drain=True)
    for _ in range(5):
        world.switches["spine1"].reboot()
        world.clock.run(8)
        for command in (requests.ShutPort, requests.UnshutPort):
            world.ask("leaf1", command("spine1", "Ethernet0"))
            world.clock.run(3)
    flap(world, 3)
    assert shut(world) == []
    flap(world, 1)
    world.clock.run(ROUTES_SPREAD)
    assert shut(world) == ["leaf1:Ethernet0"] and "flaps" in f.port(world, "spine1:0").reason.message
    flap(world, 20)
    assert shut(world) == ["leaf1:Ethernet0"]
    world.clock.run(70)
    assert shut(world) == []


@pytest.mark.parametrize("restart", ["agent", "reboot"])
def test_a_drain_of_its_own_does_not_outlive_the_agent_though_it_was_saved(restart):
    world = running(auto_drain=True)
    world.impair(f.end("leaf1:0"), LOSSY)
    world.clock.run(20)
    world.impaired.clear()
    world.clock.run(35)  # until both ends find it clean
    assert shut(world) == ["leaf1:Ethernet0"]
    leaf = world.switches["leaf1"]
    leaf.save_config()
    leaf.reboot() if restart == "reboot" else leaf.install(leaf.release)
    world.clock.run(10)
    assert shut(world) == found(world) == []


def test_a_drained_link_changes_places_with_one_that_turns_out_worse():
    world = running(auto_drain=True)
    world.impair(f.end("leaf1:0"), Impairment(loss=2))
    world.clock.run(30)
    assert shut(world) == ["leaf1:Ethernet0"]
    world.impair(f.end("leaf1:4"), Impairment(loss=40))
    world.clock.run(30)
    assert shut(world) == ["leaf1:Ethernet4"]
