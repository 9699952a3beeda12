import pytest

from sonic_fabric_agent.core.model.errors import BadInput, Refused
from sonic_fabric_agent.lab.node.breakout import split

WHOLE = {"Ethernet8": {"lanes": "33,34,35,36", "alias": "etp3", "index": "3", "speed": "100000", "subport": "0"}}


def test_children_are_named_after_their_first_lane_and_join_again():
    old, halves = split(WHOLE, "Ethernet8", "2x50G")
    assert old == ["Ethernet8"]
    assert {name: (row["lanes"], row["alias"], "admin_status" in row) for name, row in halves.items()} == {
        "Ethernet8": ("33,34", "etp3a", False),
        "Ethernet10": ("35,36", "etp3b", False),
    }
    assert split(halves, "Ethernet8", "1x100G[40G]") == (["Ethernet8", "Ethernet10"], WHOLE)
    with pytest.raises(BadInput, match="cage of Ethernet8"):
        split(halves, "Ethernet10", "1x100G")


@pytest.mark.parametrize(("port", "mode"), [("Ethernet4", "4x25G"), ("Ethernet8", "3x25G"), ("Ethernet8", "0x25G")])
def test_a_port_or_mode_that_does_not_exist(port, mode):
    with pytest.raises(BadInput):
        split(WHOLE, port, mode)


def test_a_child_cannot_take_another_ports_name():
    with pytest.raises(Refused, match="Ethernet9 is the name of another"):
        split(WHOLE | {"Ethernet9": {"lanes": "1", "index": "4"}}, "Ethernet8", "4x25G")
