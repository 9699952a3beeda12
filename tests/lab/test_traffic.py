"""Bad cables and broken paths, each made for real. The right cable or hop must be named, and nothing else."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
import yaml

from sonic_fabric_agent.config.paths import SOCKET
from sonic_fabric_agent.lab.lab import Lab

from .helpers import (
    AGENT,
    ASIC_DB,
    EXAMPLES,
    eventually,
    fabric_lab,
    loopback,
    order,
    output,
    reaches,
    rows,
    sound_inside,
    ways,
    write,
)
from .kubernetes import LEAVES, SPINES, announce, configure, findings, kubernetes, missing, no_ping_lost

pytestmark = pytest.mark.lab

CABLE = "spine1:Ethernet4", "leaf2:Ethernet0"


@pytest.fixture(scope="module")
def fabric(sonic, tmp_path_factory):
    with kubernetes(tmp_path_factory.mktemp("traffic"), sonic) as lab:
        yield lab


@pytest.fixture
def lab(fabric):
    eventually(lambda: (missing(fabric), findings(fabric)), ([], {}))
    yield fabric
    sound_inside(fabric)


@contextmanager
def impaired(lab, *options):
    assert fabric_lab(lab, "link", "impair", *CABLE, *options).returncode == 0
    yield
    assert fabric_lab(lab, "link", "mend", *CABLE).returncode == 0


def await_spare_leaves(lab):
    """Agents poll FRR, and a guard counts a session only once they have seen it."""
    for leaf in LEAVES:
        eventually(lambda leaf=leaf: "pod" in lab.run(leaf, "fabricctl", "drain", "--dry-run").stderr, False)


def named(found):
    """A cable goes by either end."""
    places = ((code, f"{switch}:{port}" if port else switch) for code, switch, port in found)
    return sorted((code, "the cable" if place in CABLE else place) for code, place in places)


def trace(lab, *ends):
    done = lab.run("leaf1", "fabricctl", "trace", *map(str, ends), "-o", "json")
    view = json.loads(done.stdout)
    assert done.returncode == (not view["passed"])
    return view


def traced(lab, *ends):
    return named((each["code"], each["switch"], each["port"]) for each in trace(lab, *ends)["problems"])


def on_both_leaves(code, port):
    return [(code, f"{leaf}:{port}") for leaf in LEAVES]


def test_a_trace_shows_the_next_hops_that_the_kernels_have(lab):
    for family in ((), ("-6",)):
        there, back = trace(lab, *family, "leaf1", "leaf2")["ways"]
        assert [hop["switch"] for hop in there["hops"]] == ["leaf1", *SPINES, "leaf2"]
        assert {each["port"] for each in back["hops"][0]["next_hops"]} == ways(lab, "leaf2", "leaf1")
    assert all(trace(lab, *ends)["passed"] for ends in (("pod1", "pod3"), ("spine2", "2001:db8:ffff::1")))


def test_loss_is_named_scraped_and_drained(lab):
    order(lab, "leaf1", "settings", "set", "metrics_listen=0.0.0.0:9179")
    with prometheus(lab) as query, impaired(lab, "--loss", "10"):
        eventually(lambda: named(findings(lab)), [("link-lossy", "the cable")])
        assert traced(lab, "leaf1", "leaf2") == [("link-lossy", "the cable")]
        lossy = 'max by (switch, port, peer) (sonic_fabric_link_loss_ratio{switch="leaf2"}) > 0.05 < 0.5'
        eventually(lambda: query(lossy), [{"switch": "leaf2", "port": "Ethernet0", "peer": "spine1"}])
        eventually(lambda: query('count(count by (switch) (ALERTS{alertname="FabricLinkBad"})) > 0'))
        panels = json.loads((EXAMPLES / "grafana.json").read_text())["panels"]
        for each in (target["expr"] for panel in panels for target in panel["targets"]):
            expression = each.replace("$job", "sonic-fabric").replace("$switch", ".*").replace("$__rate_interval", "1m")
            if "errors" in each or "bit_error" in each:  # the lab has no chip to count them
                query(expression)
            else:
                eventually(lambda expression=expression: query(expression))

        order(lab, "leaf1", "settings", "set", "auto_drain=true")
        eventually(lambda: named(findings(lab)), [("auto-drained", "the cable")])
        eventually(lambda: ways(lab, "leaf2", "leaf1"), {"Ethernet4"})
        eventually(lambda: traced(lab, "leaf1", "leaf2"), [])
        lab.unplug("spine2:Ethernet4", "leaf2:Ethernet4")
        eventually(lambda: ways(lab, "leaf2", "leaf1"), {"Ethernet0"})
        order(lab, "leaf1", "settings", "set", "auto_drain=false")
        lab.plug("spine2:Ethernet4", "leaf2:Ethernet4")


@contextmanager
def prometheus(lab):
    """It runs on a switch, and scrapes every switch's loopback."""
    targets = [f"{loopback(lab, name)}:9179" for name in (*SPINES, *LEAVES)]
    config = {
        "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
        "rule_files": ["alerts.yml"],
        "scrape_configs": [{"job_name": "sonic-fabric", "static_configs": [{"targets": targets}]}],
    }
    lab.path("leaf1", "/host/prometheus.yml").write_text(yaml.safe_dump(config))
    lab.path("leaf1", "/host/alerts.yml").write_text((EXAMPLES / "alerts.yml").read_text())
    options = (
        "--config.file=/host/prometheus.yml",
        "--storage.tsdb.path=/run/tsdb",
        "--web.listen-address=127.0.0.1:9090",
    )

    def query(expression):
        command = "promtool", "query", "instant", "-o", "json", "http://127.0.0.1:9090", expression
        return [each["metric"] for each in json.loads(output(lab, "leaf1", *command))]

    with subprocess.Popen(lab.command("leaf1", "prometheus", *options), stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("ready to receive" in line for line in server.stderr)
            yield query
        finally:
            server.kill()


def test_dropped_large_frames_are_named(lab):
    far = re.search(r"via (\S+)", output(lab, "leaf2", "ip", "route", "get", str(loopback(lab, "spine1"))))[1]
    with impaired(lab, "--max-frame", "1514"):
        answered = [
            lab.run("leaf2", "ping", "-c1", "-W1", "-s", size, far).returncode == 0 for size in ("1472", "1473")
        ]
        assert answered == [True, False]
        eventually(lambda: named(findings(lab)), [("large-frames-dropped", "the cable")])


def test_a_one_way_cable_is_named(lab):
    with impaired(lab, "--one-way"):
        eventually(lambda: named(findings(lab)), [("one-way-link", "the cable")])


def test_a_withdrawn_route_and_a_refused_one_are_named(lab):
    announce(lab, "pod1", ["10.244.1.0/24"], "no ")
    eventually(lambda: traced(lab, "pod2", "10.244.1.1"), [("no-route", leaf) for leaf in LEAVES])
    assert "of the server group k8s" in output(lab, "spine1", "fabricctl", "whois", "10.244.1.1")
    announce(lab, "rogue", ["10.244.1.0/24"])
    eventually(lambda: traced(lab, "pod2", "10.244.1.1"), on_both_leaves("prefix-refused", "Ethernet20"))
    assert "belongs to a server group" in output(lab, "spine1", "fabricctl", "routes", "--from", "rogue")
    announce(lab, "rogue", ["10.244.1.0/24"], "no ")
    announce(lab, "pod1", ["10.244.1.0/24"])


def test_a_session_that_is_down_is_named(lab):
    lab.systemctl("pod1", "stop", "frr")
    eventually(lambda: traced(lab, "pod2", "10.244.1.1"), on_both_leaves("session-down", "Ethernet8"))
    lab.systemctl("pod1", "start", "frr")


def test_a_drained_switch_is_named(lab):
    (address,) = (each.ip + 1 for each in lab.kernel("leaf2").link_addresses("Ethernet8") if each.version == 4)
    await_spare_leaves(lab)
    order(lab, "leaf2", "drain", "--wait")
    eventually(lambda: traced(lab, "spine1", address), [("switch-drained", "leaf2")])
    assert trace(lab, "spine1", "pod1")["passed"]
    order(lab, "leaf2", "undrain")


def test_a_route_that_the_asic_lacks_is_named(lab):
    route = rows(lab, "spine2", f'*ROUTE_ENTRY*"{loopback(lab, "leaf2")}/32"*', ASIC_DB)
    write(lab, "spine2", dict.fromkeys(route), ASIC_DB)
    assert traced(lab, "leaf1", "leaf2") == [("not-in-asic", "spine2")]
    write(lab, "spine2", route, ASIC_DB)


def test_a_hop_that_does_not_answer_is_unknown(lab):
    eventually(lambda: ways(lab, "leaf1", "leaf2"), {"Ethernet0", "Ethernet4"})  # an earlier test has drained
    lab.systemctl("spine2", "stop", AGENT)
    expected = [("leaf1", "forwards"), ("spine1", "forwards"), ("spine2", "unknown"), ("leaf2", "delivers")]
    assert [(hop["switch"], hop["outcome"]) for hop in trace(lab, "leaf1", "leaf2")["ways"][0]["hops"]] == expected
    lab.systemctl("spine2", "start", AGENT)


def test_a_loop_is_named(lab):
    """FRR 8.4 may be left with one path to that loopback, so only the roll comes after this."""
    target = loopback(lab, "leaf2")
    (ours,) = (each.ip for each in lab.kernel("leaf1").link_addresses("Ethernet0") if each.version == 4)
    routes = {"leaf1": f"ip route {target}/32 {ours - 1}", "spine1": f"ip route {target}/32 {ours}"}
    for name, route in routes.items():
        configure(lab, name, route)
    eventually(lambda: traced(lab, "leaf1", "leaf2"), [("routing-loop", "spine1")])
    for name, route in routes.items():
        configure(lab, name, f"no {route}")
    eventually(lambda: reaches(lab, "spine1", target))


def test_a_roll_that_reboots_every_switch_loses_no_ping(lab):
    """fabricctl runs on this machine, as a reboot would end it on a switch. Its socket is that of leaf1."""
    socket = lab.folder.path / "leaf1.sock"
    relink = (
        f"from {Lab.__module__} import Lab; import os; lab = Lab({lab.name!r}); lab.reboot(os.environ['FABRIC_SWITCH'])"
    )
    relink += f"; os.symlink(lab.path('leaf1', {SOCKET!r}), '{socket}.new'); os.replace('{socket}.new', '{socket}')"
    socket.symlink_to(lab.path("leaf1", SOCKET))
    roll = "-m", "sonic_fabric_agent.cli.main", "--socket", socket, "roll", "--settle", "1", "--timeout", "120", "--yes"
    await_spare_leaves(lab)
    before, leader = lab.running(), lab.status("leaf1").leader
    with no_ping_lost(lab, outside=False):  # each router is on one leaf
        done = subprocess.run(
            [sys.executable, *roll, "--", sys.executable, "-c", relink], capture_output=True, text=True
        )
        assert done.returncode == 0, done
    assert re.findall(r"(\w+): finished", done.stdout)[-1] == leader
    assert {name for name, pid in lab.running().items() if pid != before[name]} == {*SPINES, *LEAVES}
