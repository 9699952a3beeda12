"""`fabricctl check`, by the fabric's own rules and against a plan."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from sonic_fabric_agent.cabling.containerlab import read_containerlab
from sonic_fabric_agent.cabling.model import Cable, End, Topology, leaf_spine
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
        assert fabricctl("check", "--cabling", file).out.startswith("Checked 8 cables against the plan: no faults.\n")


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


def as_sheet(rows):
    return "\n".join(["StartDevice,StartPort,EndDevice,EndPort", *rows])


def as_graph(rows):
    return "\n".join(["graph {", *('"{}":"{}" -- "{}":"{}"'.format(*row.split(",")) for row in rows), "}"])


def as_containerlab(rows):
    nodes = ", ".join({f"{name}: " for row in rows for name in row.split(",")[::2]})
    links = ('{{endpoints: ["{}:{}", "{}:{}"]}},'.format(*row.split(",")) for row in rows)
    return "\n".join([f"topology: {{nodes: {{{nodes}}}, links: [", *links, "]}"])


def as_wiring(rows):
    start = "apiVersion: wiring.githedgehog.com/v1beta1, kind: Connection, spec: {fabric: {links: ["
    links = ("{{spine: {{port: {}/{}}}, leaf: {{port: {}/{}}}}},".format(*row.split(",")) for row in rows)
    return "\n".join(["{" + start, *links, "]}}}"])


def as_netbox_export(rows):
    return "\n".join(["Device A,Termination A,Device B,Termination B", *rows])


def as_netbox_connections(rows):
    return "\n".join(["Device,Interface,Connection", *("{},{},{} > {}".format(*row.split(",")) for row in rows)])


FORMATS = [as_sheet, as_graph, as_containerlab, as_wiring, as_netbox_export, as_netbox_connections]
OUT_OF_BAND = {
    "leaf1,eth0,oob1,ge-0/0/1": "management",
    "oob1,ge-0/0/2,leaf2,Management1": "management",
    "spine1,M1,oob1,3": "management",
    "spine2,MGMT 0,leaf1,Ethernet8": "management",
    "leaf1,PSU1,pdu1,Outlet 3": "power",
    "leaf1,Power Supply 2,pdu2,3": "power",
    "leaf2,A,pdu1,Outlet 4": "power",
    "leaf1,Console,cs1,Port 1": "console",
    "leaf2,con0,cs1,2": "console",
    "cs1,ttyS3,spine1,RJ45": "console",
}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "plan").write_text(text)
        return "--cabling", tmp_path / "plan"

    return save


def not_checked(fabricctl, *arguments):
    return [(entry["line"], entry["reason"]) for entry in check(fabricctl, *arguments, status=0)["not_checked"]]


@pytest.mark.parametrize("written", FORMATS)
def test_management_power_and_console_cables_are_listed_as_not_checked(world, fabricctl, saved, written):
    file = saved(written([*MESH, *OUT_OF_BAND]))
    assert not_checked(fabricctl, *file) == [
        (line, f"A {kind} cable cannot be checked.") for line, kind in enumerate(OUT_OF_BAND.values(), 6)
    ]
    assert "  A power cable cannot be checked on lines 10, 11, 12.\n" in fabricctl("check", *file).out


@pytest.mark.parametrize("written", FORMATS)
def test_a_mistyped_front_panel_port_is_never_passed_over(world, fabricctl, saved, written):
    f.configure(world, "leaf1", 'exclude_ports = ["Ethernet12"]')
    typos = [
        "Ethernt8,nas,eth0",
        "Ethernet9,nas,mgmt0",
        "Ehternet8,nas,usb0",
        "etp99,leaf1,eth0",
        "8x,leaf1,Ethernet12",
    ]
    found = faults(fabricctl, *saved(written([*MESH, *(f"leaf2,{typo}" for typo in typos)])))
    assert [fault.split()[:2] for fault in found] == [["unknown-port", f"leaf2:{typo.split(',')[0]}"] for typo in typos]


def test_eth0_for_ethernet0_is_a_wrong_cable(world, fabricctl, plan):
    assert faults(fabricctl, *plan("spine1,Ethernet0,leaf1,eth0", *MESH[1:])) == [
        "wrong-cable spine1:Ethernet0 leaf1:eth0"
    ]


def test_a_servers_management_port_on_the_front_panel_is_checked(world, fabricctl, plan):
    assert faults(fabricctl, *plan(*MESH, "leaf1,Ethernet8,nas,BMC")) == ["missing-cable leaf1:Ethernet8 nas:BMC"]


NO_DEVICE = "The far end is not a device's own port."


def test_netboxs_import_tells_each_end_by_its_type(world, fabricctl, saved):
    rows = [
        "side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name,side_b_power_panel,status",
        *("{},dcim.interface,{},{},dcim.interface,{},,connected".format(*row.split(",")) for row in MESH[:2]),
        "spine2,dcim.interface,Ethernet0,panel1,dcim.frontport,1,,planned",
        "leaf1,dcim.interface,Ethernet4,panel2,dcim.frontport,1,,planned",
        "spine2,dcim.interface,Ethernet4,leaf2,dcim.interface,Ethernet4,,decommissioning",
        "leaf1,dcim.powerport,etp1,,dcim.powerfeed,Feed 1,Panel 1,connected",
        "leaf1,dcim.consoleport,0,cs1,dcim.consoleserverport,1,,connected",
    ]
    assert not_checked(fabricctl, *saved("\n".join(rows))) == [
        (4, NO_DEVICE),
        (5, NO_DEVICE),
        (6, "A cable is being decommissioned."),
        (7, "A power cable cannot be checked."),
        (8, "A console cable cannot be checked."),
    ]
    mistyped = saved("\n".join(rows).replace("Ethernet4,panel2", "Ethernet5,panel2"))
    assert faults(fabricctl, *mistyped) == ["unknown-port leaf1:Ethernet5 panel2:1"]


def test_netboxs_export_with_a_breakout_cable_a_circuit_and_a_feed(world, fabricctl, saved):
    rows = [
        "ID,Label,Termination A,Termination B,Status,Type,Device A,Device B,Rack A,Rack B,Site A,Site B",
        '1,,"Ethernet4,Ethernet0","Ethernet0,Ethernet0",Connected,DAC,spine1,"leaf2,leaf1",r1,"r2,r3",dc,dc',
        "2,,Ethernet0 (1),Ethernet4 (2),Connected,DAC,spine2 (A-17),leaf1,r1,r2,dc,dc",
        "3,,Ethernet4,Ethernet4,Planned,DAC,spine2,leaf2,r1,r3,dc,dc",
        "4,,Ethernet8,CID-9: Termination A,Connected,,leaf1,,r2,,dc,dc",
        "5,,PSU1,Feed 1,Connected,Power,leaf1,,r2,r2,dc,dc",
    ]
    assert not_checked(fabricctl, *saved("\n".join(rows))) == [
        (2, "A cable has more than two ends."),
        (5, NO_DEVICE),
        (6, "A power cable cannot be checked."),
    ]


def test_netboxs_connections_list_a_breakout_cable_from_every_end(world, fabricctl, saved):
    text = as_netbox_connections([*MESH, "nas1,eth0,leaf1,Ethernet8", "nas2,eth0,leaf1,Ethernet8"])
    found = not_checked(fabricctl, *saved(text + '\nleaf1,Ethernet8,"nas1 > eth0, nas2 > eth0"'))
    assert found == [(line, "A cable has more than two ends.") for line in (6, 7, 8)]


@pytest.mark.parametrize("kind", ["bridge", "ovs-bridge", "host", "k8s-kind"])
def test_links_to_what_is_no_device_are_not_checked(world, fabricctl, saved, kind):
    text = as_containerlab(
        [*MESH[1:], "spine1,Ethernet0,br,p1", "br,p2,leaf1,Ethernet0", "leaf1,Ethernet8,mgmt-net,x"]
    ).replace("br: ", f"br: {{kind: {kind}}}")
    text = text.replace("mgmt-net: ", "spare: ").replace(
        "\n]", "\n{type: dummy, endpoint: {node: leaf2, interface: eth3}}]"
    )
    assert not_checked(fabricctl, *saved(text)) == [(line, NO_DEVICE) for line in (5, 6, 7, 8)]


def test_hedgehogs_public_wiring_fits_a_fabric_that_is_cabled_so(fabricctl, public_data):
    file = public_data / "topology/hedgehog-wiring.yaml"
    objects = list(yaml.safe_load_all(file.read_text()))
    cables, nodes = [], {}
    for thing, model in zip(objects, leaf_spine(1, len(objects)).nodes.values(), strict=False):
        name, spec = thing["metadata"]["name"], thing["spec"]
        if thing["kind"] in ("Switch", "Server"):
            server, top = thing["kind"] == "Server", spec.get("role") == "spine"
            ports = () if server else four_lane_ports(32)
            nodes[name] = replace(model, name=name, hostname=name, server=server, top_spine=top, ports=ports)
        elif thing["kind"] == "Connection":
            for link in spec["fabric"]["links"] if "fabric" in spec else [spec["unbundled"]["link"]]:
                ends = (side["port"].split("/") for side in link.values())
                cables.append(Cable(*(End(n, f"Ethernet{4 * int(p[1]) - 4}" if p[1:] else p[0]) for n, *p in ends)))
    fabricctl.world, fabricctl.on = f.running(Topology(nodes, tuple(cables))), "spine-s00"
    assert fabricctl("check", "--cabling", file).out == "Checked 128 cables against the plan: no faults.\n"
