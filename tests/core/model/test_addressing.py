from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from netaddr import IPNetwork

from sonic_fabric_agent.cabling.ports import read_port_file
from sonic_fabric_agent.core.model import addressing
from sonic_fabric_agent.core.model.records import Lease
from sonic_fabric_agent.core.model.types import slot_of
from sonic_fabric_agent.sonic.observe import TABLES, observe


def lease(length=23):
    return Lease("02:00:00:00:00:00", "s", "100.127.0.1", f"100.64.0.0/{length}", "fd12:3456:789a:1::/64", 1, 3, 10)


def upper_v4(*slots):
    return [addressing.link_addresses(lease(), f"Ethernet{slot}", upper_end=True)[0] for slot in slots]


def test_the_worked_examples():
    assert addressing.asn_of("100.64.11.19") == 4204197139
    assert addressing.subnet_length((4 * i, 4) for i in range(32)) == 23
    assert upper_v4(0, 4, 8, 12) == ["100.64.0.1/30", "100.64.0.17/30", "100.64.0.33/30", "100.64.0.49/30"]
    assert upper_v4(8, 9, 10, 11) == ["100.64.0.33/30", "100.64.0.37/30", "100.64.0.41/30", "100.64.0.45/30"]
    assert addressing.loopback_v6(lease()) == "fd12:3456:789a:1::1"
    lower = addressing.link_addresses(lease(), "Ethernet4", upper_end=False)
    assert lower == ("100.64.0.18/30", "fd12:3456:789a:1::1:12/126")
    assert upper_v4(127, 128) == ["100.64.1.253/30", None]


def check_ports(ports):
    """Every lane of every port gets a /30 and a /126 of its own, inside the smallest subnet that has room."""
    length = addressing.subnet_length(ports)
    slots = {slot + lane for slot, lanes in ports for lane in range(lanes)}
    assert 4 * (max(slots) + 1) > 2 ** (31 - length)
    seen = set()
    for slot in slots:
        ends = [addressing.link_addresses(lease(length), f"Ethernet{slot}", upper_end=end) for end in (True, False)]
        for upper, lower, subnet in zip(*ends, (lease(length).subnet_v4, lease().subnet_v6), strict=True):
            link = IPNetwork(upper)
            assert link in IPNetwork(subnet) and link.cidr not in seen
            assert (link.ip, IPNetwork(lower).ip) == (link.network + 1, link.network + 2)
            assert addressing.far_address(upper) == addressing.host(lower)
            seen.add(link.cidr)


@given(st.lists(st.tuples(st.integers(0, 1000), st.sampled_from([1, 2, 4, 8])), min_size=1, max_size=8))
def test_any_ports_get_unique_addresses_inside_the_subnet(ports):
    check_ports(ports)


def test_every_vendors_ports_get_unique_addresses_inside_the_subnet(public_data):
    files = sorted((public_data / "port_config").glob("*.ini"))
    assert len(files) >= 12
    for path in files:
        rows = {spec.name: {**spec.fields, "lanes": ",".join(map(str, spec.lanes))} for spec in read_port_file(path)}
        ports = observe({name: {} for names in TABLES.values() for name in names} | {"PORT": rows}).ports
        assert {port.name for port in ports} == {name for name in rows if "-" not in name}, path
        check_ports([(port.slot, port.lanes) for port in ports])


@pytest.mark.parametrize("name", ["eth0", "Ethernet-BP0", "Ethernet-Rec0", "Ethernet04", "Ethernet4.10", "Ethernet4\n"])
def test_only_front_panel_ports_have_slots(name):
    assert slot_of(name) is None


@given(st.integers())
def test_the_ipv6_pool_is_a_unique_local_48(seed):
    pool = IPNetwork(addressing.draw_pool_v6(Random(seed)))
    assert pool in IPNetwork("fd00::/8") and pool.prefixlen == 48 and pool.ip == pool.network
