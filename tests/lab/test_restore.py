"""A leaf restores itself from its own disk, with its only neighbour switched off."""

import time
from pathlib import Path

import pytest

from sonic_fabric_agent.cabling.model import leaf_spine
from sonic_fabric_agent.lab.checks.asic import lasting_differences
from sonic_fabric_agent.lab.checks.ping import ping_all

from .helpers import AGENT, CONFIG_DB, TIMEOUT, addresses, bgp_starts, converged, eventually, output, rows, write

pytestmark = [pytest.mark.lab, pytest.mark.xdist_group("restore")]


@pytest.fixture(scope="module")
def pair(sonic):
    with converged(leaf_spine(1, 1), sonic) as lab:
        yield lab


@pytest.fixture
def lab(pair):
    """Afterwards the spine comes back, and traffic must flow."""
    pair.stop("spine1")
    yield pair
    pair.start("spine1")
    pair.wait(TIMEOUT)
    assert ping_all(pair).clean
    assert lasting_differences(pair) == []


def ours(lab):
    return lab.rows("leaf1")


def running_asn(lab):
    lines = lab.run("leaf1", "vtysh", "-c", "show running-config").stdout.splitlines()
    return next((line.split()[2] for line in lines if line.startswith("router bgp")), None)


def log(lab):
    return Path(lab.path("leaf1", f"/var/log/{AGENT}.log")).read_text()


def flush_and_load(lab):
    """FLUSHDB sends no event, and here the loading sends none either."""
    with lab.redis("leaf1", CONFIG_DB) as redis:
        factory = {key: row for key, row in rows(lab, "leaf1").items() if key.startswith(("PORT|", "DEVICE_METADATA|"))}
        factory["DEVICE_METADATA|localhost"]["bgp_asn"] = "65100"
        events = redis.config_get("notify-keyspace-events")["notify-keyspace-events"]
        with redis.pipeline() as batch:
            batch.config_set("notify-keyspace-events", "").flushdb()
            for key, row in factory.items():
                batch.hset(key, mapping=row)
            batch.set("CONFIG_DB_INITIALIZED", "1").config_set("notify-keyspace-events", events).execute()


HARMS = {
    "reboot": lambda lab: lab.reboot("leaf1"),
    "config reload": lambda lab: output(lab, "leaf1", "config", "reload", "-y"),
    "flush": flush_and_load,
    "Redis restart": lambda lab: lab.systemctl("leaf1", "restart", "database"),
}


@pytest.mark.parametrize("harm", HARMS)
def test_rows_kernel_and_frr_come_back(lab, harm):
    before, loopbacks = ours(lab), addresses(lab, "leaf1", "Loopback0")
    HARMS[harm](lab)
    eventually(lambda: ours(lab), before)
    eventually(lambda: running_asn(lab), before["DEVICE_METADATA|localhost"]["bgp_asn"])
    eventually(lambda: addresses(lab, "leaf1", "Loopback0"), loopbacks)


def test_deleted_and_edited_rows_are_repaired_and_logged_without_a_restart(lab):
    before, starts = ours(lab), bgp_starts(lab, "leaf1")
    write(lab, "leaf1", {"INTERFACE|Ethernet0|100.64.0.2/30": None, "BGP_NEIGHBOR|100.64.0.1": {"asn": "65001"}})
    eventually(lambda: ours(lab), before)
    eventually(lambda: "Repaired INTERFACE|Ethernet0|100.64.0.2/30 was missing" in log(lab))
    eventually(lambda: "Repaired BGP_NEIGHBOR|100.64.0.1: asn was '65001'" in log(lab))
    assert bgp_starts(lab, "leaf1") == starts


def test_addresses_return_after_their_interface_was_repaired(lab):
    before = ours(lab)
    for gone in (["INTERFACE|Ethernet0"], [key for key in before if key.startswith("INTERFACE|Ethernet0|")]):
        write(lab, "leaf1", dict.fromkeys(gone))
        eventually(lambda: ours(lab), before)
    eventually(lambda: "100.64.0.2/30" in addresses(lab, "leaf1", "Ethernet0"))


def test_ipv6_is_routed_again_after_its_address_was_away_for_less_than_the_hold_time(pair):
    (key,) = rows(pair, "leaf1", "INTERFACE|Ethernet0|*/126")
    pair.systemctl("leaf1", "stop", AGENT)
    write(pair, "leaf1", {key: None})
    address = key.rpartition("|")[2]
    eventually(lambda: address not in addresses(pair, "leaf1", "Ethernet0"))
    pair.systemctl("leaf1", "start", AGENT)
    eventually(lambda: address in addresses(pair, "leaf1", "Ethernet0"))
    time.sleep(5)  # TCP has yet to resend the update with the wrong next hop
    pair.wait(TIMEOUT)
    assert ping_all(pair).clean


def test_after_config_save_a_reboot_needs_no_bgp_restart(lab):
    before = ours(lab)
    output(lab, "leaf1", "config", "save", "-y")
    lab.reboot("leaf1")
    lab.wait(TIMEOUT)
    assert (ours(lab), bgp_starts(lab, "leaf1")) == (before, 1)
