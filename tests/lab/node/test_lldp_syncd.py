from sonic_fabric_agent.lab.node.lldp_syncd import TIME_MARK, writes

ROW = {"lldp_rem_sys_name": "a", TIME_MARK: "1"}
BEFORE = {"Ethernet0": ROW, "Ethernet4": ROW}


def deleted(after):
    return {write[1].removeprefix("LLDP_ENTRY_TABLE:") for write in writes(BEFORE, after) if write[0] == "DEL"}


def test_every_poll_rewrites_the_time_mark_and_nothing_else():
    assert writes({"Ethernet0": ROW}, {"Ethernet0": ROW | {TIME_MARK: "11"}}) == [
        ("HSET", "LLDP_ENTRY_TABLE:Ethernet0", TIME_MARK, "11")
    ]


def test_a_changed_row_is_deleted_and_written_field_by_field():
    assert writes({"Ethernet0": ROW}, {"Ethernet0": ROW | {"lldp_rem_sys_name": "b"}}) == [
        ("DEL", "LLDP_ENTRY_TABLE:Ethernet0"),
        ("HSET", "LLDP_ENTRY_TABLE:Ethernet0", "lldp_rem_sys_name", "b"),
        ("HSET", "LLDP_ENTRY_TABLE:Ethernet0", TIME_MARK, "1"),
    ]


def test_a_neighbour_that_comes_or_goes_rewrites_every_row():
    assert deleted({"Ethernet0": ROW}) == {"Ethernet0", "Ethernet4"}
    assert deleted(BEFORE | {"Ethernet8": ROW}) == {"Ethernet0", "Ethernet4", "Ethernet8"}
