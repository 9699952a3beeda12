"""Names come from hostnames, LLDP and plans. Whatever they look like, every output keeps them as text."""

import csv
import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from sonic_fabric_agent.daemon.metrics import Metrics
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from tests.scenarios import fabrics as f

NAMES = {
    "spine1": '"]; x -- y [a="\\',
    "leaf1": "<b>é&amp;</b>'\x1b[2J\n",
    "leaf2": "=1+1;@a,{{ 7*7 }}: #",
}
SHOWN = {name.replace("\x1b", "?").replace("\n", "?") for name in NAMES.values()}
PORT = "<i>\x07"


@pytest.fixture(autouse=True)
def world(fabricctl):
    topology = two_tiers(1, 2)
    nodes = {name: replace(node, hostname=NAMES[name]) for name, node in topology.nodes.items()}
    world = fabricctl.world = f.running(replace(topology, nodes=nodes))
    f.plug(world, "leaf1:4", "leaf2:4")
    f.rack(world, "<u>\x1b[31m", server=True)
    world.plug(f.end("leaf1:8"), replace(f.end("x:0"), node="<u>\x1b[31m", port=PORT))
    f.settle(world)
    return world


def test_in_the_terminal(fabricctl, tmp_path, monkeypatch):
    monkeypatch.setattr("click.utils.should_strip_ansi", lambda *_: False)  # as on a real one
    (tmp_path / "plan.csv").write_text('Switch,Port,Switch,Port\n02:00:00:00:01:00,"\x1b[2J\nx",a\x07,b')
    outputs = [fabricctl(*command).out for command in (["topology"], ["servers"], ["leases"], ["links"])]
    outputs += [fabricctl("check", "--cabling", tmp_path / "plan.csv", status=1).out]
    for text in outputs:
        assert "<b>é&amp;</b>'?[2J?" in text
        assert re.sub("\x1b\\[[0-9]+m|\n", "", text).isprintable()
    assert "<u>?[31m  <i>?" in outputs[1] and "has no port ?[2J?x" in outputs[-1]


def test_in_dot(fabricctl, tmp_path):
    dot = fabricctl("topology", "-o", "dot").out
    assert r'label="\"]; x -- y [a=\"\\"' in dot and "&amp;amp;" in dot
    (tmp_path / "built.dot").write_text(dot)
    result = json.loads(fabricctl("check", "--cabling", tmp_path / "built.dot", "-o", "json", status=1).out)
    assert ([fault["code"] for fault in result["faults"]], result["notes"]) == (["same-layer-link"], [])


def test_in_html(fabricctl):
    page, parser, tags, texts = fabricctl("topology", "-o", "html").out, HTMLParser(), set(), set()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.add
    parser.feed(page)
    assert page.isascii() and "<b>" not in page and tags.isdisjoint("biu") and texts >= SHOWN


def test_in_svg(fabricctl):
    picture = fabricctl("topology", "-o", "svg").out
    assert picture.isascii() and {part.text for part in ElementTree.fromstring(picture).iter()} >= SHOWN


def test_in_csv(fabricctl):
    text = fabricctl("leases", "-o", "csv").out
    names = {row["switch"] for row in csv.DictReader(text.splitlines())}
    assert names == SHOWN - {NAMES["leaf2"]} | {"'=1+1;'@a,{{ 7*7 }}: #"}


def test_in_yaml(fabricctl):
    assert {switch["name"] for switch in yaml.safe_load(fabricctl("topology", "-o", "yaml").out)["switches"]} == SHOWN


def test_in_an_inventory(fabricctl):
    class Loader(yaml.SafeLoader):
        pass

    Loader.add_constructor("!unsafe", lambda _, node: ("no template", node.value))
    hosts = yaml.load(fabricctl("leases", "-o", "ansible").out, Loader)["fabric"]["hosts"]
    assert all(re.fullmatch(r"\w[\w.-]*", host, re.ASCII) for host in hosts)
    assert {host["fabric_name"] for host in hosts.values()} == {("no template", name) for name in SHOWN}


def test_in_metrics(world):
    families = text_string_to_metric_families(Metrics(world.switches["leaf1"].runtime).page().decode())
    [states] = (family for family in families if family.name == "sonic_fabric_switch_state")
    assert {sample.labels["switch"] for sample in states.samples} == SHOWN
