from sonic_fabric_agent.cabling.model import Cable, End
from sonic_fabric_agent.lab.checks.paths import next_hops


def cables(text):
    """Each port is named after the switch that it faces."""
    return [Cable(End(a, b), End(b, a)) for a, b in text.split()]


CLOS = cables("Sa Sb Ta Tb")


def test_every_shortest_path_and_no_other():
    assert next_hops(CLOS + cables("xy"), "a") == {"S": {"a"}, "T": {"a"}, "b": {"S", "T"}}
    assert next_hops(CLOS, "S")["T"] == {"a", "b"}


def test_a_missing_cable_is_routed_around_through_another_leaf():
    assert next_hops(cables("Sb Ta Tb"), "a") == {"T": {"a"}, "b": {"T"}, "S": {"b"}}


def test_a_path_holds_a_shared_asn_only_once():
    assert next_hops(CLOS, "S", "ST") == {"a": {"S"}, "b": {"S"}}
    assert next_hops(cables("Sb Ta Tb"), "a", "ST") == {"T": {"a"}, "b": {"T"}}


def test_a_path_may_end_or_start_at_a_drained_switch_but_not_cross_it():
    assert next_hops(CLOS, "a", drained="S") == {"S": {"a"}, "T": {"a"}, "b": {"T"}}
    assert next_hops(CLOS, "S", drained="S") == next_hops(CLOS, "S")
    assert "b" not in next_hops(CLOS, "a", drained="ST")


def test_a_route_that_depends_on_bgps_tie_break_is_left_open():
    # q hears of p through the top spine S and through the leaf a. T takes only the second.
    assert next_hops(cables("Sp Sq pa qa Tq"), "p", "ST") == {"S": {"p"}, "a": {"p"}, "q": {"S", "a"}, "T": None}
