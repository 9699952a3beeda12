from sonic_fabric_agent.lab.node.lldp_syncd import TIME_MARK, writes

ROW = {"lldp_rem_sys_name": "a", TIME_MARK: "1"}
BEFORE = {"Ethernet0": ROW, "Ethernet4": ROW}


def deleted(after):
    return {write[1].removeprefix("LLDP_ENTRY_TABLE:") for write in writes(BEFORE, after) if write[0] == "DEL"}


def test_every_poll_rewrites_the_time_mark_and_nothing_else():
    assert writes({"Ethernet0": ROW}, {"Ethernet0": ROW | {TIME_MARK: "11"}}) == [
        ("HSET", "LLDP_ENTRY_TABLE:Ethernet0", TIME_MARK, "11")
    ]


def test_a_changed_row_is_deleted_and_written_whole():
    assert writes({"Ethernet0": ROW}, {"Ethernet0": ROW | {"lldp_rem_sys_name": "b"}}) == [
        ("DEL", "LLDP_ENTRY_TABLE:Ethernet0"),
        ("HSET", "LLDP_ENTRY_TABLE:Ethernet0", "lldp_rem_sys_name", "b", TIME_MARK, "1"),
    ]


def test_a_neighbour_that_comes_or_goes_rewrites_every_row_whose_time_mark_moved():
    older = ROW | {TIME_MARK: "11"}
    assert deleted({"Ethernet0": older}) == {"Ethernet0", "Ethernet4"}
    assert deleted({"Ethernet0": older, "Ethernet4": ROW, "Ethernet8": ROW}) == {"Ethernet0"}


def test_only_front_backplane_and_management_ports_get_rows():
    written = writes({}, dict.fromkeys(("Ethernet0", "Ethernet-BP4", "eth0", "Ethernet-Rec0", "eth1"), ROW))
    assert [write[1].partition(":")[2] for write in written] == ["Ethernet0", "Ethernet-BP4", "eth0"]
