from itertools import combinations, product

import pytest

from sonic_fabric_agent.core.topology.layers import assign_layers


def graph(cables):
    return {node: {b if a == node else a for a, b in cables if node in (a, b)} for cable in cables for node in cable}


def clos(tops, pods, spines, leaves):
    tiers = dict.fromkeys(range(tops), 0)
    cables = []
    for pod in range(1, pods + 1):
        middle, bottom = range(100 * pod, 100 * pod + spines), range(100 * pod + 50, 100 * pod + 50 + leaves)
        tiers |= dict.fromkeys(middle, 1) | dict.fromkeys(bottom, 2)
        cables += [*product(range(tops), middle), *product(middle, bottom)]
    return cables, tiers


@pytest.mark.parametrize("shape", [(2, 1, 4, 0), (4, 1, 3, 0), (2, 2, 2, 2), (2, 3, 2, 3), (4, 2, 4, 2)])
def test_no_single_extra_cable_moves_any_switch(shape):
    cables, tiers = clos(*shape)
    for extra in combinations(tiers, 2):
        assert assign_layers(graph([*cables, extra]), set(range(shape[0])), {}) == tiers, extra


def test_a_switch_that_no_top_spine_leads_to_has_no_layer():
    assert assign_layers(graph([(0, 1), (2, 3)]), {0}, {}) == {0: 0, 1: 1}
    assert assign_layers(graph([(0, 1)]), set(), {}) == {}


def test_an_unreachable_uplink_still_counts():
    assert assign_layers(graph([(1, 2)]), set(), {1: [1]}) == {1: 2, 2: 3}
