"""`fabricctl topology`."""

import json
import re
from collections import Counter
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import pytest

from sonic_fabric_agent.cli.drawing.layout import Layout
from sonic_fabric_agent.cli.drawing.page import as_page
from sonic_fabric_agent.cli.drawing.picture import Picture
from sonic_fabric_agent.core.api.views import GetFabric
from sonic_fabric_agent.lab.impairment import Impairment
from sonic_fabric_agent.lab.sim.shapes import three_tiers, two_tiers
from tests.scenarios import fabrics as f


@pytest.fixture
def miscabled(fabricctl):
    world = fabricctl.world = f.world_of(two_tiers(2, 3))
    world.unplug(f.end("leaf3:4"))
    world.power_on()
    f.settle(world)
    f.plug(world, "leaf1:8", "leaf2:8")
    f.settle(world)
    return world


def svg(page):
    return ElementTree.fromstring(re.sub(' xmlns=".*?"', "", re.search("<svg.*</svg>", page, re.S)[0]))


def test_a_missing_uplink_does_not_split_the_terminals_boxes(miscabled, fabricctl):
    assert fabricctl("topology").out.splitlines() == [
        "5 switches, 6 cables between them, no server ports, 2 cabling faults",
        "",
        "Layer 0   +--------------------------+",
        "          | spine1  spine2 (cabling) |",
        "          +--------------------------+",
        "",
        "Layer 1     ^ 5 cables to spine1, spine2",
        "          +---------------------------------------------------+",
        "          | leaf1 (cabling)  leaf2 (cabling)  leaf3 (cabling) |",
        "          +---------------------------------------------------+",
        "",
        "Cabling faults:",
        "  [same-layer-link] leaf1:Ethernet8 is cabled to leaf2:Ethernet8, and both are in layer 1.",
        "  [missing-uplink] leaf3 lacks an uplink to spine2, compared with leaf1, leaf2.",
    ]


def test_the_page_puts_a_faults_number_on_both_of_its_switches(miscabled, fabricctl):
    page = fabricctl("topology", "-o", "html").out
    assert not re.search(r"<script|\bsrc=|href=.[^#]|url\(", page)
    boxes = {g.find("text").text: g.find("rect") for g in svg(page) if "switch" in g.get("class", "")}

    def under(badge):
        x, y = int(badge.get("cx")), int(badge.get("cy")) + int(badge.get("r"))
        for name, box in boxes.items():
            left, top, width, height = (int(box.get(key)) for key in ("x", "y", "width", "height"))
            if left < x < left + width and top < y < top + height:
                return name
        return None

    marked = {g.find("text").text: [*map(under, g.iter("circle"))] for g in svg(page) if g.get("class") == "fault"}
    assert marked == {"1": ["leaf1", "leaf2"], "2": ["spine2", "leaf3"]}


def test_both_pictures_have_servers_borders_bad_and_drained_links_and_the_time(fabricctl):
    world = fabricctl.world = f.site()
    fabricctl("drain", "leaf2:Ethernet4", "--yes")
    world.impair(f.end("leaf1:0"), Impairment(loss=10))
    world.clock.run(20)
    page, alone = (fabricctl("topology", "-o", form).out for form in ("html", "svg"))
    assert ElementTree.fromstring(alone).tag == "{http://www.w3.org/2000/svg}svg"
    for text in (page, alone):
        kinds = Counter(part.get("class") for part in svg(text).iter())
        assert [kinds[each] for each in ("server", "border up", "fault", "drain")] == [2, 1, 1, 1]
        assert kinds["link-lossy"] and re.search(r"\d\d:\d\d:\d\d", text)
    assert set(re.findall('href="#(switch.*?)"', page)) == set(re.findall('<aside id="(.*?)"', page)) != set()


def test_the_dot_marks_faults_and_is_a_plan(miscabled, fabricctl, tmp_path):
    f.plug(miscabled, "leaf3:8", "leaf3:12")
    f.settle(miscabled)
    dot = fabricctl("topology", "-o", "dot").out
    red = [line.split(" [")[0].strip() for line in dot.splitlines() if " -- " in line and "color=red" in line]
    assert red == ['"leaf1" -- "leaf2"', '"leaf3" -- "leaf3"']
    assert "leaf3 lacks an uplink to spine2" in dot
    (tmp_path / "built.dot").write_text(dot)
    f.plug(miscabled, "spine2:8", "leaf3:4")
    f.settle(miscabled)
    result = json.loads(fabricctl("check", "--cabling", tmp_path / "built.dot", "-o", "json", status=1).out)
    assert [fault["code"] for fault in result["faults"]] == ["same-layer-link", "loop", "unplanned-cable"]


def test_switches_of_one_hostname_stay_apart_in_the_dot(fabricctl, tmp_path):
    topology = two_tiers(2, 2)
    nodes = {name: replace(node, hostname="sonic") for name, node in topology.nodes.items()}
    fabricctl.world = f.running(replace(topology, nodes=nodes))
    (tmp_path / "built.dot").write_text(fabricctl("topology", "-o", "dot").out)
    assert fabricctl("check", "--cabling", tmp_path / "built.dot").out == (
        "Checked 4 cables against the plan: no faults.\n"
    )


@pytest.mark.parametrize("form", ["table", "dot", "html", "svg", "json", "yaml"])
def test_a_switch_that_is_alone_is_drawn(fabricctl, form):
    world = fabricctl.world = f.world_of(two_tiers(1, 1), off=["spine1"])
    world.power_on()
    world.clock.run(5)
    text = fabricctl("topology", "-o", form).out
    assert "leaf1" in text and "waiting" in text


def test_a_crowded_page_keeps_its_names_readable():
    world = f.running(two_tiers(1, 14))
    for name in ("leaf1:0", "leaf14:0"):  # in the first row and in the second
        world.unplug(f.end(name))
    world.clock.run(3)
    spine, *leaves = world.ask("spine1", GetFabric()).switches
    page = svg(as_page(Picture([replace(spine, name="spine1.hall2.fabric.example.net"), *leaves]), "now"))
    lines = [path.get("class") for g in page if g.get("class") == "fault" for path in g.iter("path")]
    assert lines == ["link-down", "link-down crossing"]
    assert "spine1" in [text.text for text in page.iter("text")]


def test_many_switches_wrap_and_never_overlap():
    switches = f.running(three_tiers(2, 2, 2, 1)).ask("leaf1", GetFabric()).switches
    unplaced = [replace(switches[-1], name=f"new{i}", chassis_id=str(i), layer=None, ports=()) for i in range(92)]
    layout = Layout(Picture([*switches, *unplaced]))
    assert len(layout.switches) == 100 and layout.width < 1300
    for a, b in combinations(layout.switches.values(), 2):
        assert abs(a.x - b.x) > a.width or abs(a.y - b.y) > a.height
    assert all(box.x + box.width < layout.width and box.bottom < layout.height for box in layout.switches.values())
