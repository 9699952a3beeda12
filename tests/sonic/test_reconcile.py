import json
from dataclasses import replace
from typing import ClassVar

import pytest

from sonic_fabric_agent.core.model.intent import DesiredState
from sonic_fabric_agent.sonic.old_acl import OLD_ROWS
from sonic_fabric_agent.sonic.rows import DesiredRow, RowProducer

from .switches import JOINED, UPLINK, Switch, joined_by, preset

OUR_INTERFACES = {"Ethernet0", "Ethernet0|100.64.0.2/30", "Ethernet0|fd00:0:0:1::1:2/126"}
SSH_ACL = {
    "ACL_TABLE": {"SSH": {"type": "CTRLPLANE", "services@": "SSH"}},
    "ACL_RULE": {"SSH|1": {"PRIORITY": "1", "PACKET_ACTION": "ACCEPT", "SRC_IP": "192.0.2.0/24"}},
}


def test_writes_come_in_a_safe_order():
    steps = []
    for write in Switch(preset("t1")).apply(JOINED).writes:
        kind = {"BGP_NEIGHBOR": "peer", "STATIC_ROUTE": "route"}.get(
            write.table, "address" if "|" in write.key else "base"
        )
        step = f"{'delete' if write.fields is None else 'set'} {kind}"
        steps += [] if steps[-1:] == [step] else [step]
    assert steps == [
        *("delete peer", "delete address", "delete base"),
        *("set base", "set address", "set base", "set route", "set peer"),
    ]


def test_a_switch_without_a_lease_keeps_its_factory_rows():
    switch = Switch(preset("t1"))
    del switch.config["INTERFACE"]["Ethernet0"], switch.config["INTERFACE"]["Ethernet0|10.0.0.0/31"]
    (write,) = switch.apply(DesiredState(has_key=True, link_local=("Ethernet0",))).writes
    assert (write.table, write.key, write.fields) == ("INTERFACE", "Ethernet0", {})


@pytest.mark.parametrize(("name", "peers"), [("factory-sn2700", 36), ("factory-t1-smartswitch", 32)])
def test_real_factory_files_are_cleared_exactly(public_data, name, peers):
    saved = json.loads((public_data / f"config_db/{name}.json").read_text())
    config = {t: {key: {f: str(v) for f, v in row.items()} for key, row in rows.items()} for t, rows in saved.items()}
    switch = Switch(config)
    plan = switch.apply(JOINED)
    assert sum(write.table == "BGP_NEIGHBOR" and write.fields is None for write in plan.writes) == peers
    assert set(switch.config["INTERFACE"]) == OUR_INTERFACES
    assert "Loopback0|10.1.0.1/32" not in switch.config["LOOPBACK_INTERFACE"]
    ours = {"BGP_NEIGHBOR", "DEVICE_METADATA", "INTERFACE", "LOOPBACK_INTERFACE"}
    assert all(switch.config[table] == rows for table, rows in config.items() if table not in ours)


def test_an_edited_sample_peer_is_the_operators_and_keeps_its_address():
    switch = Switch(preset("t1"))
    switch.config["BGP_NEIGHBOR"]["10.0.0.3"] = edited = {**switch.config["BGP_NEIGHBOR"]["10.0.0.3"], "asn": "64999"}
    assert switch.apply(JOINED).conflict.code == "config-conflict"
    assert switch.apply(replace(JOINED, take_over=True)).conflict is None
    assert switch.config["BGP_NEIGHBOR"]["10.0.0.3"] == edited
    assert set(switch.config["INTERFACE"]) == OUR_INTERFACES | {"Ethernet4", "Ethernet4|10.0.0.2/31"}


@pytest.mark.parametrize(
    ("table", "key", "row"),
    [
        ("DEVICE_METADATA", "localhost", {"bgp_asn": "64512"}),
        ("DEVICE_METADATA", "localhost", {"bgp_router_id": "192.0.2.1"}),
        ("LOOPBACK_INTERFACE", "Loopback0|192.0.2.1/32", {}),
        ("LOOPBACK_INTERFACE", "Loopback1|100.127.0.2/32", {}),
        ("STATIC_ROUTE", "100.64.2.0/23", {"nexthop": "192.0.2.1"}),
    ],
)
def test_a_row_in_the_switchs_way_holds_everything_but_gossip(table, key, row):
    switch = Switch(preset("t1"))
    switch.config[table][key] = row
    del switch.config["INTERFACE"]["Ethernet0"]
    plan = switch.apply(JOINED)
    assert f"{table}|{key}" in plan.conflict.message
    assert [(write.table, write.key) for write in plan.writes] == [("INTERFACE", "Ethernet0")]


def test_rows_equal_to_ours_are_adopted_and_then_ours_to_remove():
    switch = Switch(preset("t1"))
    switch.apply(JOINED)
    heir = Switch(switch.config)
    assert heir.apply(JOINED).writes == ()
    heir.apply(joined_by())
    assert not heir.config["BGP_NEIGHBOR"] and set(heir.config["INTERFACE"]) == {"Ethernet0"}


def test_fields_that_are_not_ours_stay():
    switch = Switch(preset("t1"))
    switch.config["DEVICE_METADATA"]["localhost"] = {"type": "ToRRouter", "hostname": "x"}
    switch.apply(JOINED)
    switch.config["INTERFACE"]["Ethernet0"] = {"nat_zone": "1"}
    switch.apply(JOINED)
    assert switch.config["INTERFACE"]["Ethernet0"] == {"nat_zone": "1"}
    assert switch.config["DEVICE_METADATA"]["localhost"] == {
        "type": "ToRRouter",
        "hostname": "x",
        "bgp_asn": "4208323074",
    }


def test_a_peer_whose_asn_changes_is_deleted_and_recreated():
    switch = Switch(preset("t1"))
    switch.apply(JOINED)
    plan = switch.apply(joined_by(replace(UPLINK, peer_asn=4200000000)))
    assert [write.fields and write.fields["asn"] for write in plan.writes] == [None, None, "4200000000", "4200000000"]
    assert not plan.repairs


def test_the_l3_preset_gets_an_asn_and_a_type():
    switch = Switch(preset("l3"))
    assert switch.apply(JOINED).conflict is None
    assert switch.config["DEVICE_METADATA"]["localhost"].items() >= {("type", "LeafRouter"), ("bgp_asn", "4208323074")}
    assert "Loopback0|10.1.0.1/32" not in switch.config["LOOPBACK_INTERFACE"]


def test_the_l2_preset_is_cleared_only_with_consent_and_only_if_whole():
    switch = Switch(preset("l2"))
    assert "take_over" in switch.apply(JOINED).held_ports["Ethernet0"].message
    assert len(switch.config["VLAN_MEMBER"]) == 32 and not switch.config["INTERFACE"]

    deliberate = Switch(switch.config)
    del deliberate.config["VLAN_MEMBER"]["Vlan1000|Ethernet8"]
    assert "Ethernet0" in deliberate.apply(replace(JOINED, take_over=True)).held_ports

    assert switch.apply(replace(JOINED, take_over=True)).held_ports == {}
    assert not switch.config["VLAN_MEMBER"] and set(switch.config["INTERFACE"]) == OUR_INTERFACES


@pytest.mark.parametrize("desired", [DesiredState(), JOINED])
def test_no_acl_row_is_written_and_those_of_release_0_1_are_removed(desired):
    switch = Switch(preset("t1") | SSH_ACL)
    for table, key in OLD_ROWS:
        switch.config[table][key] = {"any": "thing"}
    switch.apply(desired)
    assert {table: switch.config[table] for table in SSH_ACL} == SSH_ACL


class Ntp(RowProducer):
    ranks: ClassVar = {"NTP_SERVER": 5}

    def rows(self, desired, config):
        return {("NTP_SERVER", "192.0.2.123"): DesiredRow({"iburst": "on"})} if desired.router else {}


def test_a_new_producer_gets_order_ownership_repair_and_removal():
    switch = Switch(preset("t1") | {"NTP_SERVER": {"theirs": {}}})
    switch.producers += (Ntp(),)
    assert switch.apply(JOINED).writes[-1].table == "NTP_SERVER"
    del switch.config["NTP_SERVER"]["192.0.2.123"]
    assert [*switch.apply(JOINED).repairs.values()] == ["NTP_SERVER|192.0.2.123 was missing"]
    switch.apply(DesiredState())
    assert switch.config["NTP_SERVER"] == {"theirs": {}}
