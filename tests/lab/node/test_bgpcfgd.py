import pytest

from sonic_fabric_agent.lab.node.bgpcfgd import Bgpcfgd
from sonic_fabric_agent.lab.node.database import Change
from sonic_fabric_agent.lab.node.frr import startup_commands

NEEDED = [
    Change("DEVICE_METADATA", "localhost", {"bgp_asn": "65001", "type": "LeafRouter"}),
    Change("LOOPBACK_INTERFACE", "Loopback0", {}),
    Change("LOOPBACK_INTERFACE", "Loopback0|10.255.0.1/32", {}),
    Change("INTERFACE", "Ethernet0", {}),
    Change("INTERFACE", "Ethernet0|10.0.0.1/30", {}),
]
PEER = Change("BGP_NEIGHBOR", "10.0.0.2", {"asn": "65002", "name": "b", "local_addr": "10.0.0.1"})
ADDED = "neighbor 10.0.0.2 remote-as 65002"


def commands(daemon, *changes):
    return [command for change in changes for command in daemon.handle(change)]


@pytest.mark.parametrize("last", NEEDED, ids=lambda change: change.key)
def test_a_peer_waits_silently_for_each_row_it_needs(last):
    daemon = Bgpcfgd()
    assert commands(daemon, *(change for change in NEEDED if change != last), PEER) == []
    assert ADDED in commands(daemon, last)


def test_a_peer_waits_for_the_switchs_type():
    assert commands(Bgpcfgd(), NEEDED[0]._replace(row={"bgp_asn": "65001"}), *NEEDED[1:], PEER) == []


def test_a_peer_deleted_while_waiting_appears_anyway_until_written_and_deleted_again():
    daemon = Bgpcfgd()
    assert commands(daemon, *NEEDED[:-1], PEER, PEER._replace(row=None)) == []
    assert ADDED in commands(daemon, NEEDED[-1])
    assert "no neighbor 10.0.0.2" in commands(daemon, PEER, PEER._replace(row=None))


def test_the_source_address_is_set_once():
    daemon = Bgpcfgd()
    first, second = (Change("INTERFACE_TABLE", f"Loopback0|10.255.0.{n}/32", {"state": "ok"}) for n in (1, 2))
    assert "set src 10.255.0.1" in commands(daemon, first)
    assert commands(daemon, first._replace(row=None), second) == []


def test_the_ipv6_loopback_is_announced_as_its_64_unless_told_otherwise():
    loopback = ["Loopback0", "Loopback0|fd00:1::1/128"]
    assert "network fd00:1::/64" in startup_commands({"bgp_asn": "1"}, loopback)
    assert "network fd00:1::1/128" in startup_commands({"bgp_asn": "1", "bgp_adv_lo_prefix_as_128": "true"}, loopback)
    assert not any("bgp" in command for command in startup_commands({}, loopback))
