from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st
from netaddr import IPAddress, IPNetwork, IPSet

from sonic_fabric_agent.core.allocator.pools import Allocator, LeaseRequest
from sonic_fabric_agent.core.model.addressing import asn_of
from sonic_fabric_agent.core.model.settings import Settings

SMALL = Settings(("10.0.0.0/21", "10.1.0.0/24"), ("10.0.1.0/29", "11.0.1.0/28"), pool_v6="fd00::/59")
batches = st.lists(st.lists(st.integers(22, 28), max_size=5), max_size=6)


def grant_all(settings, lengths, prefix="a"):
    leases = []
    for number, batch in enumerate(lengths):
        requests = [LeaseRequest(f"{prefix}{number}.{i}", "s", length) for i, length in enumerate(batch)]
        granted, unserved = Allocator(settings, leases).grant(requests)
        assert len(granted) + len(unserved) == len(requests)
        leases += granted
    return leases


def assert_disjoint(leases):
    for one, other in combinations(leases, 2):
        assert IPSet([one.subnet_v4, one.loopback_v4, one.subnet_v6]).isdisjoint(
            IPSet([other.subnet_v4, other.loopback_v4, other.subnet_v6])
        )
        assert one.asn != other.asn


def test_the_first_leases_of_the_default_pools():
    leases = grant_all(Settings(pool_v6="fd12:3456:789a::/48"), [[23, 23]])
    assert [(lease.loopback_v4, lease.subnet_v4, lease.subnet_v6, lease.asn) for lease in leases] == [
        ("100.127.0.1", "100.64.0.0/23", "fd12:3456:789a:1::/64", 4208323073),
        ("100.127.0.2", "100.64.2.0/23", "fd12:3456:789a:2::/64", 4208323074),
    ]


@given(batches)
def test_leases_are_disjoint_inside_their_pools_and_lowest_first(lengths):
    leases = grant_all(SMALL, lengths)
    assert_disjoint(leases)
    free = IPSet(SMALL.pools_v4) - IPSet(SMALL.loopback_pools)
    for lease in leases:
        subnet = IPNetwork(lease.subnet_v4)
        assert subnet.first == min(block.first for block in free.iter_cidrs() if block.size >= subnet.size)
        assert IPAddress(lease.loopback_v4) in IPSet(SMALL.loopback_pools) and lease.asn == asn_of(lease.loopback_v4)
        assert IPNetwork(lease.subnet_v6) in IPNetwork(SMALL.pool_v6)
        free.remove(subnet)


@given(batches, batches)
def test_a_merge_keeps_whatever_is_free_and_overlaps_nothing(ours, theirs):
    staying, moving = grant_all(SMALL, ours), grant_all(SMALL, theirs, "b")
    granted, _ = Allocator(SMALL, staying).grant(map(LeaseRequest.holding, moving))
    assert_disjoint(staying + granted)
    taken = IPSet(prefix for lease in staying for prefix in (lease.subnet_v4, lease.loopback_v4))
    old = {lease.chassis_id: lease for lease in moving}
    for lease in granted:
        for part in ("subnet_v4", "loopback_v4"):
            was = getattr(old[lease.chassis_id], part)
            assert (getattr(lease, part) == was) == taken.isdisjoint(IPSet([was]))
