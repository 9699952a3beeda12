import pytest

from sonic_fabric_agent.lab.node.intfmgrd import Interfaces

PORT, ADDRESS = "Ethernet0", "Ethernet0|10.0.0.1/30"


def after(*steps):
    interfaces = Interfaces()
    interfaces.ports.add(PORT)
    for key, present in steps:
        interfaces.note(key, present)
        interfaces.work()
    return interfaces.commands, {key for key, row in dict(interfaces.state).items() if row}


def test_an_address_waits_for_its_bare_row():
    assert after((ADDRESS, True)) == ([], set())
    assert after((ADDRESS, True), (PORT, True)) == (["address add 10.0.0.1/30 dev Ethernet0"], {PORT, ADDRESS})


def test_a_bare_row_goes_only_after_its_addresses():
    steps = (PORT, True), (ADDRESS, True), (PORT, False)
    assert after(*steps)[1] == {PORT, ADDRESS}
    assert after(*steps, (ADDRESS, False))[1] == set()


def test_a_deleted_bare_row_goes_with_its_last_address_although_it_was_written_again():
    steps = (PORT, True), (ADDRESS, True), (PORT, False), (PORT, True), (ADDRESS, False), (ADDRESS, True)
    assert after(*steps)[1] == set()
    assert after(*steps, (PORT, True))[1] == {PORT, ADDRESS}


def test_a_port_that_does_not_exist_waits_for_ever():
    assert after(("Ethernet1", True), ("Ethernet1|10.0.0.1/30", True)) == ([], set())


def test_a_malformed_address_ends_it():
    with pytest.raises(ValueError, match=r"10\.0\.0\.300"):
        after(("Ethernet0|10.0.0.300/30", True))
