"""A fabric with both BGP managers, and hosts that peer as Kubernetes nodes do. Each host is on both leaves."""

import re
import shutil
import threading
import time
from contextlib import contextmanager
from ipaddress import ip_network

import pytest

from sonic_fabric_agent.lab.background import in_background
from sonic_fabric_agent.lab.checks.echo import echo
from sonic_fabric_agent.lab.sonic_root import FRRCFGD

from .helpers import EXAMPLES, TIMEOUT, eventually, new_lab, order, output, topology_of

SPINES, LEAVES = ("spine1", "spine2"), ("leaf1", "leaf2")
BOTH_LEAVES = {"Ethernet0", "Ethernet4"}  # as a spine sees them
PODS = {f"pod{n}": (f"10.244.{n}.1", f"2001:db8:244:{n}::1") for n in (1, 2, 3)}
BLOCKS = [prefix for n in (1, 2, 3) for prefix in (f"10.244.{n}.0/24", f"2001:db8:244:{n}::/64")]
FAMILIES = ("-4", "0.0.0.0/0"), ("-6", "::/0")
OUTSIDE = "203.0.113.1", "2001:db8:ffff::1"
SITE = """
version: 1
settings: {server_asn: 65001}
server_groups:
  k8s: {asn: external, accept: ["10.244.0.0/16 le 26", "2001:db8:244::/48 le 64"], max_prefixes: 64}
  bare: {asn: external, accept: ["10.244.3.0/24", "2001:db8:244:3::/64"], unnumbered: true}
switches:
  "leaf*":
    ports:
      Ethernet8-Ethernet12: {role: server, group: k8s}
      Ethernet16: {role: server, group: bare}
      Ethernet20: {role: server}
  leaf1:
    ports:
      Ethernet24:
        role: edge
        peers:
          - {address: 192.0.2.1/29, peer: 192.0.2.6, asn: 64496}
          - {address: "2001:db8::1/64", peer: "2001:db8::6", asn: 64496}
  leaf2:
    ports:
      Ethernet24:
        role: edge
        peers:
          - {address: 192.0.2.9/29, peer: 192.0.2.14, asn: 64497}
          - {address: "2001:db8:1::1/64", peer: "2001:db8:1::6", asn: 64497}
"""
HOSTS, ROUTERS = (*PODS, "rogue"), ("router1", "router2")


def frr_configs():
    server, router = ((EXAMPLES / f"{name}.frr.conf").read_text() for name in ("server", "router"))
    pod = server.replace("65001", "65101").replace("network 198.51.100.10/32", "network 10.244.1.0/24")
    pod = pod.replace("network 2001:db8:10::1/128", "network 2001:db8:244:1::/64")
    pod = pod.replace("198.51.100.10", "10.244.1.1").replace("2001:db8:10::1", "2001:db8:244:1::1")
    second = router.replace("192.0.2.1", "192.0.2.9").replace("192.0.2.6", "192.0.2.14").replace("64496", "64497")
    return {
        "pod1": "ip route 10.244.1.0/24 blackhole\nipv6 route 2001:db8:244:1::/64 blackhole\n" + pod,
        "pod2": "! It runs BIRD.\n",
        "pod3": (EXAMPLES / "server-unnumbered.frr.conf").read_text(),
        "rogue": server.replace(" no bgp default", " no bgp network import-check\n no bgp default"),
        "router1": router,
        "router2": second.replace("2001:db8::", "2001:db8:1::"),
    }


@contextmanager
def kubernetes(folder, sonic):
    if sonic and not sonic.has(FRRCFGD):
        pytest.skip("The folder has no frrcfgd.")
    frrcfgd = "spine2", "leaf2"
    nodes = {name: {"kind": "sonic-vm", "labels": {}} for name in (*SPINES, *LEAVES)}
    for name, node in nodes.items():
        node["labels"] |= {"fabric.top-spine": str(name in SPINES), "fabric.bgp": "bgpcfgd"}
        node["labels"] |= {"fabric.bgp": "frrcfgd"} if name in frrcfgd else {}
    nodes |= {name: {"kind": "linux"} for name in (*HOSTS, "router1", "router2")}
    links = [f"spine{s}:eth{n} leaf{n}:eth{s}" for s in (1, 2) for n in (1, 2)]
    links += [f"leaf{n}:eth{port} {host}:eth{n}" for port, host in enumerate(HOSTS, 3) for n in (1, 2)]
    links += [f"leaf{n}:eth7 router{n}:eth1" for n in (1, 2)]
    with new_lab() as lab:
        lab.create(topology_of(folder, nodes, links), sonic=sonic)
        lab.start(*SPINES, *LEAVES)
        lab.wait(TIMEOUT)
        apply(lab, SITE)
        for name, config in frr_configs().items():
            (lab.folder.disk(name) / "host").mkdir(exist_ok=True)
            (lab.folder.disk(name) / "host/frr.conf").write_text(config)
        lab.start(*HOSTS, "router1", "router2")
        start_bird(lab, "pod2")
        eventually(lambda: missing(lab), [])
        yield lab


def start_bird(lab, host):
    lab.systemctl(host, "stop", "frr")
    shutil.copy(EXAMPLES / "server.bird.conf", lab.path(host, "/host/bird.conf"))
    for address in PODS[host]:
        output(lab, host, "ip", "address", "add", address, "dev", "lo")
    output(lab, host, "sh", "-c", "setsid bird -c /host/bird.conf -s /run/bird.ctl >/dev/null 2>&1")


def apply(lab, site):
    lab.path("spine1", "/host/site.yaml").write_text(site)
    return order(lab, "spine1", "apply", "/host/site.yaml")


def missing(lab):
    """Whatever does not go by both leaves yet, and the pods that a border has no way back to."""
    routes = {name: lab.kernel(name).routes for name in SPINES}
    for pod in PODS:  # BIRD's routes are not of the kernel's protocol bgp
        shown = {prefix: output(lab, pod, "ip", family, "route", "show", "default") for family, prefix in FAMILIES}
        routes[pod] = {prefix: set(re.findall(r"dev (eth\d)", text)) for prefix, text in shown.items()}
    down = [(spine, prefix) for spine in SPINES for prefix in (*BLOCKS, "0.0.0.0/0", "::/0")]
    up = [(pod, prefix) for pod in PODS for prefix in ("0.0.0.0/0", "::/0")]
    back = [(name, prefix) for name in ROUTERS for prefix in {*BLOCKS} - lab.kernel(name).routes.keys()]
    return [(name, prefix) for name, prefix in (*down, *up) if len(routes[name].get(prefix, ())) != 2] + back


def configure(lab, node, *lines):
    output(lab, node, "vtysh", "-c", "configure", *(f"-c{line}" for line in lines))


def announce(lab, node, prefixes, verb=""):
    lines = [
        line
        for version in (4, 6)
        for line in (
            f"address-family ipv{version} unicast",
            *(f"{verb}network {prefix}" for prefix in prefixes if ip_network(prefix).version == version),
            "exit-address-family",
        )
    ]
    lab.path(node, "/run/announce").write_text("\n".join(["router bgp", *lines, ""]))
    output(lab, node, "vtysh", "-f", "/run/announce")


def findings(lab):
    status = lab.status("spine1")
    return {(each.code, each.switch, each.port): each.message for each in (*status.problems, *status.warnings)}


@contextmanager
def no_ping_lost(lab, outside=True):
    """From each pod's own address to every other pod, and to the outside."""
    pids, counts = lab.running(), {"sent": 0, "lost": []}

    def ping(stop: threading.Event):
        while not stop.wait(0.05):
            for pod, own in PODS.items():
                others = [addresses for name, addresses in PODS.items() if name != pod] + [OUTSIDE] * outside
                for family, version in enumerate((4, 6)):
                    targets = [(addresses[family], None) for addresses in others]
                    answers = echo(pids[pod], version, targets, source=own[family])
                    counts["sent"] += len(answers)
                    counts["lost"] += [
                        (time.strftime("%T"), pod, to) for (to, _), ok in zip(targets, answers, strict=True) if not ok
                    ]

    with in_background(ping):
        yield
    assert counts["sent"] and not counts["lost"], counts
