"""`fabricctl check`, by the fabric's own rules and against a plan."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from sonic_fabric_agent.cabling.containerlab import read_containerlab
from sonic_fabric_agent.cabling.ports import four_lane_ports
from sonic_fabric_agent.config.keys import format_keys
from sonic_fabric_agent.lab.sim.shapes import cabled, three_tiers, two_tiers
from tests.scenarios import fabrics as f

EXAMPLES = Path(__file__).parents[2] / "examples"
MESH = [
    "spine1,Ethernet0,leaf1,Ethernet0",
    "spine1,Ethernet4,leaf2,Ethernet0",
    "spine2,Ethernet0,leaf1,Ethernet4",
    "spine2,Ethernet4,leaf2,Ethernet4",
]


@pytest.fixture
def world(fabricctl):
    fabricctl.world = f.running(two_tiers(2, 2))
    return fabricctl.world


@pytest.fixture
def plan(tmp_path):
    def write(*rows):
        (tmp_path / "plan.csv").write_text("\n".join(["StartDevice,StartPort,EndDevice,EndPort", *rows]))
        return "--cabling", tmp_path / "plan.csv"

    return write


def check(fabricctl, *arguments, status=1):
    return json.loads(fabricctl("check", "-o", "json", *arguments, status=status).out)


def faults(fabricctl, *arguments):
    """Each fault as its code and its ends, all of which its sentence must name."""
    found = []
    for fault in check(fabricctl, *arguments)["faults"]:
        ends = [":".join(filter(None, (end["name"], end["port"]))) for end in fault["ends"]]
        assert all(end in fault["message"] for end in ends), fault
        found.append(" ".join([fault["code"], *ends]))
    return found


def set_port(world, name, **fields):
    end = f.end(name)
    row = world.switches[end.node].database.config["PORT"][end.port] | fields
    f.put(world, end.node, f"PORT|{end.port}", {key: value for key, value in row.items() if value})
    world.clock.run(3)


def test_a_sound_fabric_passes(world, fabricctl):
    assert fabricctl("check").out == "Checked 4 cables: no faults.\n"


@pytest.mark.parametrize(
    ("ends", "fault"),
    [
        (("leaf1:8", "leaf2:8"), "same-layer-link leaf1:Ethernet8 leaf2:Ethernet8"),
        (("leaf2:8", "leaf2:12"), "loop leaf2:Ethernet8 leaf2:Ethernet12"),
        (("spine1:8", "leaf1:8", "leaf2:8"), "shared-segment spine1:Ethernet8 leaf1:Ethernet8 leaf2:Ethernet8"),
    ],
)
def test_a_wrong_cable_is_told_once(fabricctl, ends, fault):
    world = fabricctl.world = f.world_of(two_tiers(2, 2))
    f.plug(world, *ends)
    world.power_on()
    f.settle(world)
    assert faults(fabricctl) == [fault]
    text = fabricctl("check", status=1).out
    assert text.count("[") == 1 and f"[{fault.split()[0]}] " in text


def test_a_skipped_layer(fabricctl):
    world = fabricctl.world = f.running(three_tiers(1, 1, 2, 1))
    f.plug(world, "top1:8", "leaf1:8")
    f.settle(world)
    assert faults(fabricctl) == ["skipped-layer top1:Ethernet8 leaf1:Ethernet8"]


def test_a_foreign_fabric(fabricctl):
    world = fabricctl.world = f.world_of(cabled([("spine1", "leaf1"), ("spine2", "leaf2")], ["spine1", "spine2"]))
    for name in ("spine1", "spine2"):
        world.switches[name].disk.files["agent.toml"] = b"top_spine = true\ntop_spine_count = 1"
    world.power_on()
    f.settle(world)
    f.plug(world, "spine1:4", "leaf2:4")
    f.settle(world)
    assert faults(fabricctl) == ["foreign-fabric spine1:Ethernet4 leaf2:Ethernet4"]


def test_a_switch_with_another_key(world, fabricctl):
    stranger = f.rack(world, "leaf3", "spine1:8")
    stranger.disk.files["fabric.key"] = format_keys([bytes(range(32))]).encode()
    stranger.power_on()
    f.settle(world)
    assert faults(fabricctl) == ["key-mismatch spine1:Ethernet8 leaf3:etp1"]  # LLDP gives the alias


def test_a_clone_is_not_taken_for_the_switch_that_it_copies(world, fabricctl, plan):
    f.rack(world, "clone", "spine2:8", mac=world.nodes["leaf1"].mac).power_on()
    world.clock.run(20)
    assert faults(fabricctl, *plan("leaf1,Ethernet0,spine1,Ethernet0", *MESH[1:])) == [
        "duplicate-neighbour spine2:Ethernet8 clone:Ethernet0",
        "unplanned-cable spine2:Ethernet8 clone:Ethernet0",
    ]


def test_an_mtu_mismatch_fails_a_healthy_fabric_and_no_mtu_means_sonics_default(world, fabricctl):
    set_port(world, "spine1:4", mtu=None)
    fabricctl("check")
    set_port(world, "leaf2:0", mtu="1500")
    fabricctl("status")
    assert faults(fabricctl) == ["mtu-mismatch spine1:Ethernet4 leaf2:Ethernet0"]


def test_a_pulled_cable(world, fabricctl):
    world.unplug(f.end("leaf2:4"))
    world.clock.run(3)
    assert faults(fabricctl) == ["link-down spine2:Ethernet4 leaf2:Ethernet4"]


@pytest.mark.parametrize("shut", ["spine2:4", "leaf2:4"])
def test_a_port_that_is_shut_down_is_no_cabling_fault(world, fabricctl, shut):
    set_port(world, shut, admin_status="down")
    assert json.loads(fabricctl("check", "-o", "json").out)["faults"] == []
    assert [warning.code for warning in f.status(world).warnings] == ["port-shut"]


@pytest.mark.parametrize(
    ("topology", "left_out", "expected"),
    [
        (two_tiers(2, 3), "leaf3:4", ["missing-uplink leaf3 spine2"]),
        (three_tiers(2, 2, 2, 2), "leaf4:0", ["missing-uplink leaf4 spine3"]),
        (three_tiers(2, 2, 2, 1), "spine4:4", ["missing-uplink spine4 top2"]),
        (cabled([("s", f"leaf{i}") for i in (1, 2, 3) * 2], ["s"]), "leaf2:4", ["missing-uplink leaf2 s"]),
    ],
    ids=["leaf", "leaf of a pod", "spine", "parallel cables"],
)
def test_a_switch_that_lacks_an_uplink_its_siblings_have(fabricctl, topology, left_out, expected):
    cables = tuple(cable for cable in topology.cables if f.end(left_out) not in cable.ends)
    fabricctl.world = f.running(replace(topology, cables=cables))
    assert faults(fabricctl) == expected


def test_planes_and_a_border_leaf_lack_nothing(fabricctl):
    planes = [(f"top{i % 2}", f"spine{i}") for i in range(4)]
    pods = [(f"spine{i}", f"leaf{i // 2}") for i in range(4)]
    fabricctl.world = f.running(cabled([*planes, *pods, ("top0", "border"), ("top1", "border")], ["top0", "top1"]))
    assert check(fabricctl, status=0)["faults"] == []


def test_the_example_plans_miss_the_third_leaf_until_it_starts(fabricctl):
    world = fabricctl.world = f.running(read_containerlab(EXAMPLES / "two-racks.clab.yml"), off=["leaf3"])
    files = [EXAMPLES / f"two-racks.{kind}" for kind in ("csv", "dot", "clab.yml")]
    for file in files:
        assert faults(fabricctl, "--cabling", file) == [
            "missing-cable spine1:Ethernet8 leaf3:Ethernet0",
            "missing-cable spine2:Ethernet8 leaf3:Ethernet4",
        ]
    world.switches["leaf3"].power_on()
    f.settle(world)
    for file in files:
        assert fabricctl("check", "--cabling", file).out == "Checked 8 cables against the plan: no faults.\n"


def test_a_plan_may_spell_switches_and_ports_in_many_ways(world, fabricctl, plan):
    rows = [
        "SPINE1.example.net,ethernet 0,Leaf1,ETP1",
        f"leaf2,eth1,{world.nodes['spine1'].mac.replace(':', '-')},e1-2",
        *MESH[2:],
        "leaf1,etp2,spine2,etp1",  # again, from the other end
    ]
    assert check(fabricctl, *plan(*rows), status=0)["notes"] == []


def test_differences_from_a_plan(world, fabricctl, plan):
    swapped = plan("spine1,Ethernet0,leaf2,Ethernet0", "spine1,Ethernet4,leaf1,Ethernet0", *MESH[2:])
    assert faults(fabricctl, *swapped) == [
        "wrong-cable spine1:Ethernet0 leaf2:Ethernet0",
        "wrong-cable spine1:Ethernet4 leaf1:Ethernet0",
    ]
    assert "Line 2 plans a cable from spine1:Ethernet0 to leaf2:Ethernet0, but spine1:Ethernet0 is cabled to leaf1" in (
        fabricctl("check", *swapped, status=1).out
    )
    assert faults(fabricctl, *plan(*MESH[1:], "spine1,etp3,leaf1,etp3", "spine1,Ethernet13,leaf2,etp3")) == [
        "missing-cable spine1:Ethernet8 leaf1:Ethernet8",
        "unknown-port spine1:Ethernet13 leaf2:Ethernet8",
        "unplanned-cable spine1:Ethernet0 leaf1:Ethernet0",
    ]


def test_servers_count_only_in_a_plan_that_has_some(world, fabricctl, plan):
    f.rack(world, "server1", "leaf1:8", server=True)
    f.rack(world, "server2", "leaf2:8", server=True)
    f.settle(world)
    fabricctl("check", *plan(*MESH))
    assert faults(fabricctl, *plan(*MESH, "server1,eth1,leaf1,etp3")) == [
        "unplanned-cable leaf2:Ethernet8 server2:eth1"
    ]
    assert faults(fabricctl, *plan(*MESH, "leaf1,etp3,server1,eth2", "leaf2,etp3,server9,eth1")) == [
        "wrong-cable leaf1:Ethernet8 server1:eth2",
        "wrong-cable leaf2:Ethernet8 server9:eth1",
    ]


def test_what_cannot_be_compared_is_noted(world, fabricctl, plan):
    f.configure(world, "leaf1", 'exclude_ports = ["Ethernet8"]')
    result = check(fabricctl, *plan(*MESH, "leaf1,etp3,nas,eth0", "pdu,1,console,2", "leaf2,etp3,,"), status=0)
    assert sorted(result["notes"]) == [
        "An excluded port cannot be checked on line 6.",
        "Neither end is a switch of this fabric on line 7.",
        "No cable is described on line 8.",
    ]


def test_a_switch_known_only_by_its_lease_is_not_blamed(fabricctl, plan):
    world = fabricctl.world = f.running(two_tiers(1, 1))
    for name in ("spine1", "leaf1"):
        world.switches[name].stop_agent()
    world.switches["leaf1"].start_agent()
    world.clock.run(5)
    result = check(fabricctl, *plan(MESH[0]))
    assert (result["faults"], result["notes"]) == ([], ["A switch's ports are not known on line 2."])


def test_an_alias_that_is_another_ports_name_is_never_guessed(fabricctl, plan):
    ports = tuple(replace(port, alias=f"Ethernet{i + 1}") for i, port in enumerate(four_lane_ports(4)))
    topology = two_tiers(1, 2)
    nodes = {name: replace(node, ports=ports) for name, node in topology.nodes.items()}
    fabricctl.world = f.running(replace(topology, nodes=nodes))
    fabricctl("check", *plan(*MESH[:2]))  # Ethernet0 can only be a name
    unclear = plan("spine1,eth1,leaf1,eth1", "spine1,Ethernet4,leaf2,eth1")
    assert "line 3: on spine1, Ethernet4 is a port's name and also" in fabricctl("check", *unclear, status=2).err
    fabricctl("check", *unclear, "--ports", "names")
    assert faults(fabricctl, *unclear, "--ports", "aliases") == ["wrong-cable spine1:Ethernet12 leaf2:Ethernet0"]


def test_a_plan_that_cannot_be_right_exits_2(world, fabricctl, plan):
    twice = plan(*MESH, "spine1,etp1,leaf2,etp3")
    assert "line 6: spine1:Ethernet0 already has the cable on line 2" in fabricctl("check", *twice, status=2).err
    assert "no cable names a switch of this fabric" in fabricctl("check", *plan("a,1,b,2"), status=2).err
    assert "cannot be read" in fabricctl("check", "--cabling", EXAMPLES / "absent.csv", status=2).err
    assert "--cabling" in fabricctl("check", "--ports", "names", status=2).err
