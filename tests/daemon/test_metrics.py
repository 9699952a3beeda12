import asyncio
import re
import socket
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from sonic_fabric_agent.core.api.requests import Remove
from sonic_fabric_agent.daemon import metrics_server
from sonic_fabric_agent.daemon.metrics import Metrics
from sonic_fabric_agent.daemon.metrics_server import MetricsServer
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from sonic_fabric_agent.sonic.db.interface import Db
from tests.scenarios import fabrics as f

ROOT = Path(__file__).parents[2]


@pytest.fixture
def world():
    return f.running(two_tiers(3, 2))


def samples(world):
    page = Metrics(world.switches["leaf1"].runtime).page().decode()
    return [sample for family in text_string_to_metric_families(page) for sample in family.samples]


def expect(world, expected):
    """By a metric's short name and its labels' values, in the order of the labels' names."""
    found = {" ".join([s.name.removeprefix("sonic_fabric_"), *s.labels.values()]): s.value for s in samples(world)}
    assert {key: found.get(key) for key in expected} == expected


def test_a_sound_fabric(world):
    expect(world, {"healthy": 1, "quorum_margin": 1, "voters": 3, "switches ready": 5, "switches held": 0})
    expect(world, {"links up switch": 6, "links held switch": 0, "local_rows_applied": 1, "local_paused": 0})
    expect(world, {"local_bgp_sessions established switch": 6, "local_bgp_sessions down switch": 0})
    expect(world, {"pool_size loopbacks_v4": 2**16, "pool_size subnets_v4": 2**22 - 2**16})
    expect(world, {"pool_used loopbacks_v4": 5, "pool_used subnets_v4": 3 * 64 + 2 * 128, "pool_used subnets_v6": 5})


def test_the_margin_and_the_sessions_fall_with_the_spines(world):
    world.switches["spine1"].power_off()
    world.clock.run(10)
    expect(world, {"healthy": 0, "quorum_margin": 0, "switches unreachable": 1, "local_bgp_sessions down switch": 2})
    world.switches["spine2"].power_off()
    world.clock.run(10)
    expect(world, {"quorum_margin": -1, "problems no-quorum": 1, "links down switch": 4})


def test_held_links_and_repairs(world):
    expect(world, {"local_repairs_total": 0})
    f.plug(world, "leaf1:12", "leaf2:12")
    f.put(world, "leaf1", next(row for row in f.rows(world, "leaf1") if row.startswith("BGP_NEIGHBOR")), None)
    f.settle(world)
    expect(world, {"links held switch": 1, "cabling_faults same-layer-link": 1, "local_repairs_total": 1})


def test_a_removed_switch_uses_the_pools_until_it_is_purged(world):
    world.ask("leaf1", Remove("leaf2"))
    f.settle(world)
    expect(world, {"switches ready": 4, "pool_used loopbacks_v4": 5})


def test_an_agent_that_has_not_begun_is_unhealthy():
    assert Metrics(SimpleNamespace(agent=None)).page().endswith(b"\nsonic_fabric_healthy 0.0\n")


def test_the_docs_and_the_alerts_name_the_metrics_that_there_are(world):
    f.plug(world, "leaf1:12", "leaf2:12")
    f.configure(world, "leaf2", "drained = true")
    f.rack(world, "server1", "leaf2:16", server=True)  # on a drained leaf alone, which is an outage
    f.settle(world)
    world.clock.run(4)  # for the first probes
    served = {sample.name: set(sample.labels) for sample in samples(world)}
    docs = (ROOT / "docs/monitoring.md").read_text()
    rows = re.findall(r"(?m)^\| `(sonic_fabric_\w+)` \|(.*?)\|", docs)
    documented = {name: set(re.findall(r"\w+", labels)) for name, labels in rows}
    # Those of a peer's mistakes have no sample here, and so no labels.
    page = Metrics(world.switches["leaf1"].runtime).page().decode()
    empty = [
        family.name + "_total" * (family.type == "counter")
        for family in text_string_to_metric_families(page)
        if not family.samples
    ]
    served |= {name: documented[name] for name in empty}
    assert documented == served

    groups = yaml.safe_load((ROOT / "examples/alerts.yml").read_text())["groups"]
    rules = {rule["alert"]: rule["expr"] for group in groups for rule in group["rules"]}
    assert set(re.findall(r"(?m)^\| `(Fabric\w+)`", docs)) == rules.keys()
    for name, selector in re.findall(r"(sonic_fabric_\w+)(\{.*?\})?", " ".join(rules.values())):
        assert set(re.findall(r"(\w+)!?=", selector)) <= served[name]


def test_promtool_accepts_the_page_and_the_alerts(world):
    page = Metrics(world.switches["leaf1"].runtime).page()
    subprocess.run(["promtool", "check", "metrics"], input=page, check=True)
    subprocess.run(["promtool", "check", "rules", ROOT / "examples/alerts.yml"], check=True)
    subprocess.run(["promtool", "test", "rules", Path(__file__).with_name("alerts_test.yml")], check=True)


def test_sonics_counters_are_passed_on(world):
    put = world.switches["leaf1"].database.put
    put(Db.COUNTERS, "COUNTERS_PORT_NAME_MAP", "", {"Ethernet0": "oid:0x1"})
    put(Db.COUNTERS, "COUNTERS", "oid:0x1", {"SAI_PORT_STAT_IF_IN_ERRORS": "7"})
    put(Db.COUNTERS, "RATES", "oid:0x1", {"FEC_PRE_BER": "2.5e-09"})
    cable = "spine1 Ethernet0 Ethernet0 leaf1"
    expect(world, {f"local_port_errors_total receive_errors {cable}": 7})
    expect(world, {f"local_port_bit_error_ratio before_fec {cable}": 2.5e-9})


async def get(address, path="/metrics"):
    reader, writer = await asyncio.open_connection(*address)
    writer.write(f"GET {path} HTTP/1.1\r\nHost: switch\r\n\r\n".encode())
    answer = await reader.read()
    writer.close()
    return answer


def test_the_server_follows_its_setting_and_waits_for_its_port(monkeypatch):
    monkeypatch.setattr(metrics_server, "FRESH", float("inf"))
    pages = iter([b"first\n", b"second\n"])

    async def run():
        server = MetricsServer(lambda: next(pages))
        with socket.create_server(("127.0.0.1", 0)) as squatter:
            address = squatter.getsockname()
            await server.listen(address, now=0)
        await server.listen(address, now=metrics_server.RETRY)
        for _ in range(2):
            assert re.fullmatch(rb"HTTP/1.1 200 .*Length: 6\r.*\r\n\r\nfirst\n", await get(address), re.S)
        assert (await get(address, "/")).startswith(b"HTTP/1.1 404")
        await server.listen(None, now=99)
        with pytest.raises(ConnectionRefusedError):
            await get(address)

    asyncio.run(run())


def test_the_server_hangs_up_on_a_silent_client(monkeypatch):
    monkeypatch.setattr(metrics_server, "TIMEOUT", 0.01)

    async def run():
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = free.getsockname()
        server = MetricsServer(bytes)
        await server.listen(address, now=0)
        reader, writer = await asyncio.open_connection(*address)
        assert await asyncio.wait_for(reader.read(), 60) == b""
        writer.close()
        server.close()

    asyncio.run(run())
