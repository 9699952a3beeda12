from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from sonic_fabric_agent.cabling.containerlab import read_containerlab
from sonic_fabric_agent.cabling.model import Cable, End, leaf_spine
from sonic_fabric_agent.core.model.errors import BadInput

PLAIN = """\
topology:
  nodes:
    spine1:
      labels:
        fabric.top-spine: "true"
    leaf1:
      kind: sonic-vs
  links:
    - endpoints: ["spine1:eth1", "leaf1:eth1"]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("topology")


@pytest.fixture(scope="module")
def read(folder):
    def read(content, *globs):
        (folder / "lab.yml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_containerlab(folder / "lab.yml", globs)

    return read


def labelled(label):
    return PLAIN.replace('fabric.top-spine: "true"', label)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", " \r\n"),
        f"---\n{PLAIN}---\n",
        PLAIN.replace('"', ""),
        labelled("fabric.top_spine: Yes"),
        PLAIN.replace("leaf1:eth1", "leaf1:e1-1").replace("spine1:eth1", "spine1:Ethernet0"),
        PLAIN.replace('"leaf1:eth1"', "{node: leaf1, interface: eth1}") + "      type: veth\n      mtu: 1500\n",
        PLAIN.replace("kind: sonic-vs", "exec: [reboot]\n      image: !!python/name:os.system x"),
        "x: &top {fabric.top-spine: true}\n" + labelled("<<: *top"),
    ],
)
def test_files_as_people_save_them(read, content):
    assert read(content) == leaf_spine(1, 1)


@pytest.mark.parametrize("mac", ["12:34:56:00:01:00", "123456000100", "1234.5600.0100", "12-34-56-0-1-0"])
def test_a_mac_that_yaml_would_take_for_a_number(read, mac):
    assert read(labelled(f"fabric.mac: {mac}")).nodes["spine1"].mac == "12:34:56:00:01:00"


def test_words_that_yaml_would_take_for_flags(read):
    nodes = read("topology:\n  nodes:\n    no: {labels: {fabric.power: off, fabric.hostname: on}}\n    010:\n").nodes
    assert [(node.name, node.hostname, node.powered) for node in nodes.values()] == [
        ("no", "on", False),
        ("010", "010", True),
    ]


def test_default_macs_avoid_given_ones_which_may_repeat(read):
    given = "{labels: {fabric.mac: '02:00:00:00:00:00'}}"
    nodes = read(f"topology: {{nodes: {{a: , b: {given}, c: {given}}}}}").nodes
    assert [node.mac for node in nodes.values()] == ["02:00:00:00:01:00", "02:00:00:00:00:00", "02:00:00:00:00:00"]


def test_a_node_outranks_its_group_its_kind_and_the_defaults(read):
    nodes = read("""
topology:
  defaults: {kind: sonic-vs, labels: {fabric.hostname: defaults, fabric.top-spine: true}}
  kinds:
    sonic-vm: {labels: {fabric.hostname: kind}}
  groups:
    racks: {kind: sonic-vm, labels: {fabric.hostname: group}}
    hosts: {kind: linux}
  nodes:
    a:
    b: {kind: sonic-vm}
    c: {group: racks}
    d: {group: racks, labels: {fabric.hostname: node, fabric.top-spine: false}}
    e: {group: hosts}
""").nodes
    assert [(node.hostname, node.top_spine, node.server) for node in nodes.values()] == [
        ("defaults", True, False),
        ("kind", True, False),
        ("group", True, False),
        ("node", False, False),
        ("defaults", False, True),
    ]


def test_a_port_file_is_found_beside_the_topology(read, folder):
    (folder / "two.ini").write_text("Ethernet10 2\nEthernet9 1\n")
    assert read(labelled("fabric.ports: two.ini")).cables == (
        Cable(End("spine1", "Ethernet9"), End("leaf1", "Ethernet0")),
    )


def test_globs_flag_switches_only(read):
    nodes = read("topology: {nodes: {s1: , s2: , s3: {kind: linux}, leaf: }}", "s*").nodes
    assert [name for name, node in nodes.items() if node.top_spine] == ["s1", "s2"]
    with pytest.raises(BadInput, match=r"'top\*' matches no switch. The switches are: spine1, leaf1"):
        read(PLAIN, "top*")


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("", "line 1: there are no nodes"),
        (f"```yaml\n{PLAIN}```", "Remove the ``` lines"),
        (PLAIN.replace("  ", "\t"), "Use spaces, not tabs"),
        ("- a\n", "line 1: the file must hold"),
        (PLAIN.replace("    leaf1:", "\tleaf1:"), "line 6: this is not valid YAML"),
        (PLAIN.replace("    leaf1:", "    spine1:"), "line 6: 'spine1' is already on line 3"),
        (PLAIN.replace("    leaf1:", "    ../leaf1:"), "line 6: '../leaf1' cannot name a node"),
        (PLAIN.replace("  links:", "links:"), "line 8: 'links' belongs inside 'topology'"),
        (PLAIN.replace("links:", "link:"), "line 8: 'topology' has no section 'link'. Write 'links'"),
        (PLAIN.replace("kind: sonic-vs", "fabric.power: off"), "line 7: 'fabric.power' is a label"),
        (PLAIN.replace("labels:", "kind: linux\n      labels:"), "line 6: spine1 is a server"),
        (labelled("fabric.topspine: true"), "line 5: there is no label 'fabric.topspine'. Write 'fabric.top-spine'"),
        (labelled("fabric: {top-spine: true}"), "line 5: labels do not nest"),
        (labelled("fabric.top-spine: maybe"), "line 5: fabric.top-spine is 'maybe'"),
        (labelled("fabric.mac: 02:00"), "line 5: '02:00' is not a MAC"),
        (labelled("fabric.mac: 01:00:00:00:00:01"), "line 5: 01:00:00:00:00:01 is multicast"),
        (labelled('fabric.hostname: "a\\nb"'), "line 5: 'a?b' cannot be a hostname"),
        (labelled("fabric.ports: none.ini"), "none.ini: cannot be read"),
        (labelled("<<: &a {<<: *a}"), "line 5: the '<<' merges here go too deep"),
        (PLAIN.replace("leaf1:eth1", "leaf2:eth1"), "line 9: there is no node 'leaf2'"),
        (PLAIN.replace("leaf1:eth1", "leaf1:e1-49"), "line 9: leaf1 has no port 'e1-49'. Use eth1 to eth32"),
        (PLAIN.replace(', "leaf1:eth1"', ""), "line 9: a link needs two ends"),
        (PLAIN + "      type: macvlan\n", "line 9: a 'macvlan' link does not join two nodes"),
        *(
            (PLAIN.replace("sonic-vs", kind), f"line 6: leaf1 is of kind '{kind.lower()}'")
            for kind in ("bridge", "Bridge", "ovs-bridge", "host", "k8s-kind", "ext-container")
        ),
        (PLAIN.replace("  nodes:", "  defaults: {kind: bridge}\n  nodes:"), "line 4: spine1 is of kind 'bridge'"),
        (PLAIN.replace("sonic-vs", "brigde"), "line 7: there is no kind 'brigde'. Write 'bridge'"),
        (PLAIN.replace("sonic-vs", "linux."), "line 7: there is no kind 'linux.'. Write 'linux'"),
        ("topology: {nodes: {br|leaf1: {kind: bridge}}}", "br|leaf1 is of kind 'bridge'"),
        *(
            (PLAIN.replace("leaf1:eth1", f"{name}:x"), f"line 9: '{name}' leads out of the lab")
            for name in ("host", "mgmt-net", "macvlan")
        ),
        (PLAIN + "      type: vxlan-stich\n", "line 9: there is no link type 'vxlan-stich'. Write 'vxlan-stitch'"),
        ("topology: {nodes: {" + ",".join(map(str, range(10_001))) + "}}", "10,001 nodes, and the limit is 10,000"),
        ("topology: {links: [&a a" + ",*a" * 50_000 + "]}", "50,001 links, and the limit is 50,000"),
        (
            PLAIN + "    - endpoints: [spine1:eth2, leaf1:e1-1]\n",
            "line 10: leaf1:Ethernet0 already has the cable on line 9",
        ),
        (PLAIN + "---\n" + PLAIN, "line 11: a second document"),
        (PLAIN + "# \x07\n", "line 10: there is a control character"),
        ("[" * 5000, "line 1: this is not valid YAML"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_names_the_file_and_the_line(read, content, says):
    with pytest.raises(BadInput, match=r"lab\.yml, line") as caught:
        read(content)
    assert says in str(caught.value)


def test_a_huge_file_is_refused_unread(read):
    with pytest.raises(BadInput, match="this file is over 4 MB"):
        read(PLAIN + "#" * (4 << 20))


def test_merges_of_merges_do_not_multiply(read):
    levels = "".join(f"x{i}: &a{i} {{<<: [{', '.join([f'*a{i - 1}'] * 30)}]}}\n" for i in range(1, 8))
    assert read("x0: &a0 {fabric.top-spine: true}\n" + levels + labelled("<<: *a7")) == leaf_spine(1, 1)


@pytest.mark.parametrize(
    ("numbers", "says"),
    [(range(1025), "line 1025: a switch has at most 1,024 ports"), ([4096], "Use names up to Ethernet4095")],
)
def test_a_port_file_past_the_agents_limits_is_refused(read, folder, numbers, says):
    (folder / "big.ini").write_text("".join(f"Ethernet{number} {number}\n" for number in numbers))
    with pytest.raises(BadInput, match=says):
        read(labelled("fabric.ports: big.ini"))


def test_the_examples_are_sound():
    files = sorted((Path(__file__).parents[2] / "examples").glob("*.clab.yml"))
    assert files
    assert all(any(node.top_spine for node in read_containerlab(file).nodes.values()) for file in files)


def test_a_public_file(public_data):
    topology = read_containerlab(public_data / "topology/clos02-5stage.clab.yml", ["superspine*"])
    nodes = topology.nodes.values()
    assert (len(nodes), sum(n.server for n in nodes), sum(n.top_spine for n in nodes)) == (14, 4, 2)
    assert topology.cables[-1] == Cable(End("client4", "eth1"), End("leaf4", "Ethernet8"))


@given(st.integers(1, 4), st.integers(1, 6), st.booleans(), st.sampled_from([None, '"', "'"]))
def test_what_is_written_is_read_in_any_yaml_style(read, spines, leaves, flow, quotes):
    topology = leaf_spine(spines, leaves)
    nodes = {name: {"labels": {"fabric.top-spine": str(node.top_spine)}} for name, node in topology.nodes.items()}
    links = [{"endpoints": [str(end) for end in cable.ends]} for cable in topology.cables]
    document = {"topology": {"links": links, "nodes": nodes}}
    assert read(yaml.dump(document, default_flow_style=flow, default_style=quotes, sort_keys=False)) == topology


WORDS = st.sampled_from(
    ["nodes", "links", "kinds", "defaults", "labels", "kind", "endpoints", "fabric.mac", "a", "a:eth1"]
)
SHAPES = st.recursive(WORDS | st.none(), lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner))


def sound_or_explained(read, content):
    try:
        topology = read(content)
    except BadInput as error:
        return "lab.yml" in str(error) and str(error).isprintable()
    return all(end.node in topology.nodes for cable in topology.cables for end in cable.ends)


@given(SHAPES, SHAPES, SHAPES)
def test_any_shape_gives_a_topology_or_a_printable_message(read, node, links, defaults):
    assert sound_or_explained(
        read, yaml.dump({"topology": {"nodes": {"a": node}, "links": links, "defaults": defaults}})
    )


@given(st.integers(0, len(PLAIN)), st.integers(0, 5), st.binary(max_size=6))
def test_damage_gives_a_topology_or_a_printable_message(read, at, cut, junk):
    assert sound_or_explained(read, PLAIN.encode()[:at] + junk + PLAIN.encode()[at + cut :])
