"""Declared MTU, speed and FEC: they roll, they are restored, and one that ends swss is not tried twice."""

import pytest

from sonic_fabric_agent.core.api.requests import ApplySite, Drain, Undrain
from sonic_fabric_agent.core.decision.attempts import PROBATION
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.core.model.site import PortRule, Site, SwitchRule
from sonic_fabric_agent.lab.sim.shapes import cabled, three_tiers, two_tiers
from sonic_fabric_agent.lab.sim.traffic import cut_off, is_leaf
from sonic_fabric_agent.sonic.db.interface import Db
from tests.scenarios import fabrics as f

ALL = "Ethernet0-Ethernet124"


def without_fec(topology):
    world = f.world_of(topology)
    for switch in world.switches.values():
        for row in switch.saved["PORT"].values():
            row["fec"] = "none"
    world.power_on()
    f.settle(world)
    return world


@pytest.fixture
def world():
    return without_fec(two_tiers(2, 2))


def declare(world, name, ports, force=False, **fields):
    site = Site(switches=(SwitchRule(name, ports=(PortRule(ports, **fields),)),))
    return world.ask("leaf1", ApplySite(site, {}, force))


def values(world, field="fec"):
    return {row.get(field) for switch in world.switches.values() for row in switch.database.config["PORT"].values()}


def value(world, end, field="fec"):
    return world.switches[f.end(end).node].database.config["PORT"][f.end(end).port].get(field)


def warnings(world):
    return {each.code for each in f.status(world).warnings}


def run_without_loss(world, seconds):
    leaves = {name for name, switch in world.switches.items() if is_leaf(name) and not switch.is_shifted}
    for _ in range(seconds * 20):
        world.clock.run(0.05)
        assert cut_off(world, leaves) == []


@pytest.mark.parametrize(
    "topology",
    [two_tiers(2, 3), three_tiers(2, 2, 2, 1), cabled([("spine1", "leaf1"), ("spine1", "leaf2")] * 2, ["spine1"])],
    ids=["two tiers", "three tiers", "one spine with doubled cables"],
)
def test_a_new_fec_rolls_through_every_link_and_no_rack_loses_its_last_path(topology):
    world = without_fec(topology)
    world.after_step = lambda switch: cut_off(world, set(filter(is_leaf, world.switches))) and pytest.fail("cut off")
    report = declare(world, "*", ALL, fec="rs")
    assert "flaps" in " ".join(report.lines) and report.pending
    for _ in range(40):
        world.clock.run(5 if "none" in values(world) else 0)
    f.settle(world)
    assert values(world) == {"rs"} and {f.record(world, name).site_revision for name in world.switches} == {1}


def test_the_roll_waits_while_the_other_spine_is_drained(world):
    world.ask("leaf1", Drain("spine2"))
    declare(world, "*", ALL, fec="rs")
    run_without_loss(world, 60)
    assert (value(world, "spine1:0"), value(world, "spine2:0")) == ("none", "rs") and "ports-rolling" in warnings(world)
    world.ask("leaf1", Undrain("spine2"))
    run_without_loss(world, 30)
    assert values(world) == {"rs"}


def test_the_roll_halts_at_a_link_that_stays_dark(world):
    world.switches["leaf2"].database.put(Db.STATE, "PORT_TABLE", "Ethernet0", {})  # so that end is not written
    world.clock.run(1)
    report = declare(world, "*", ALL, fec="rs")
    assert "stays down, since its ends will differ in fec" in " ".join(report.lines)
    run_without_loss(world, 70)
    assert value(world, "spine2:0") == "none" and {"roll-halted", "port-setting-unsupported"} <= warnings(world)
    declare(world, "*", ALL, fec="none")
    run_without_loss(world, 50)
    assert values(world) == {"none"} and f.codes(world) == []


def test_ends_that_would_differ_on_every_uplink_need_force(world):
    with pytest.raises(Refused, match="last path of leaf2"):
        declare(world, "leaf2", ALL, fec="rs")


def test_an_mtu_goes_at_once_is_restored_alone_and_stays_when_no_longer_declared(world):
    assert declare(world, "*", ALL, mtu=1500).pending == ()
    assert (values(world, "mtu"), values(world)) == ({"1500"}, {"none"})
    for port in world.cabled_ports("leaf2"):
        world.unplug(f.End("leaf2", port))
    world.switches["leaf2"].reboot()
    world.clock.run(1)
    assert values(world, "mtu") == {"1500"}
    world.ask("leaf1", ApplySite(Site(), {}))
    assert values(world, "mtu") == {"1500"}


@pytest.mark.parametrize("ending", ["swss restarts", "swss stays down", "reboot with it saved", "reboot", "agent away"])
def test_a_value_after_which_swss_ends_is_taken_back_and_never_written_again(world, ending):
    leaf = world.switches["leaf2"]
    leaf.swss.refused.add("fc")
    declare(world, "leaf2", "Ethernet8", fec="fc")
    assert value(world, "leaf2:8") == "fc"
    leaf.save_config() if "saved" in ending else leaf.stop_agent() if ending == "agent away" else None
    if "reboot" in ending:
        leaf.reboot()
    elif ending == "swss stays down":
        leaf.swss.run = ""
    else:
        leaf.swss.start()
    seen = 0 if "reboot" in ending else len(leaf.database.agent_writes)
    leaf.start_agent()
    world.clock.run(10)
    assert value(world, "leaf2:8") == "none" and "port-setting-failed" in warnings(world)
    leaf.swss.start()
    world.clock.run(10)
    assert not [write for write in leaf.database.agent_writes[seen:] if (write.fields or {}).get("fec") == "fc"]
    world.ask("leaf1", ApplySite(Site(), {}))
    declare(world, "leaf2", "Ethernet8", fec="fc")
    assert value(world, "leaf2:8") == "fc"


def test_a_value_that_asic_db_never_shows_stands_once_swss_has_outlived_it(world):
    leaf = world.switches["leaf2"]
    leaf.swss.refused.add("fc")
    declare(world, "leaf2", "Ethernet8", fec="fc")
    world.clock.run(PROBATION)
    leaf.reboot()
    world.clock.run(5)
    assert value(world, "leaf2:8") == "fc" and "port-setting-failed" not in warnings(world)


def test_nothing_is_written_that_could_not_be_stored(world):
    world.switches["leaf2"].disk.full = True
    with pytest.raises(Refused, match="pending on leaf2"):
        declare(world, "leaf2", "Ethernet8", fec="fc")
    world.clock.run(10)
    assert value(world, "leaf2:8") == "none"


def test_a_switch_that_no_link_reaches_takes_its_settings_from_agent_toml(world):
    declare(world, "spine*", "Ethernet8", fec="rs")
    leaf = f.rack(world, "leaf3", "spine1:8", "spine2:8")
    for row in leaf.saved["PORT"].values():
        row["fec"] = "none"
    leaf.power_on()
    world.clock.run(10)
    assert f.record(world, "leaf3").lease is None
    f.configure(world, "leaf3", '[[port]]\nports = "Ethernet0-Ethernet4"\nfec = "rs"\n')
    f.settle(world)
    assert f.record(world, "leaf3").lease and (value(world, "leaf3:4"), value(world, "leaf3:8")) == ("rs", "none")
