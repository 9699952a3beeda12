"""All that the agent writes on one leaf and one spine. After a deliberate change, run this with GOLDEN=write."""

import json
import os
import re
from pathlib import Path

import pytest

from sonic_fabric_agent.cabling.model import with_manager
from sonic_fabric_agent.core.api.requests import AddEdge, Drain
from sonic_fabric_agent.lab.sim.shapes import cabled
from tests.scenarios import fabrics as f

GOLDEN = Path(__file__).with_name("golden")
CABLES = [("spine1", "leaf1"), ("spine2", "leaf1"), ("spine1", "leaf2"), ("spine2", "leaf2"), ("leaf1", "server1")]
FABRIC = '[fabric]\npool_v6 = "fd00:1:2::/48"\nserver_asn = 65001\n'


@pytest.fixture(scope="module", params=["bgpcfgd", "frrcfgd"])
def world(request):
    """leaf1 has a server and an edge, and spine1 is drained."""
    topology = with_manager(cabled(CABLES, ["spine1", "spine2"]), request.param)
    world = f.world_of(topology, settings={"spine1": FABRIC, "spine2": FABRIC})
    for name in ("spine1", "spine2", "leaf1", "leaf2"):  # one at a time, so that no race decides the leases
        world.switches[name].power_on()
        world.clock.run(10)
    world.ask("leaf1", AddEdge("leaf1", "Ethernet12", "192.0.2.1/29", "192.0.2.6", 64496))
    world.ask("leaf1", Drain("spine1"))
    f.settle(world)
    return world


@pytest.mark.parametrize("name", ["leaf1", "spine1"])
def test_the_rows(world, name):
    switch, rows = world.switches[name], {}
    for table, key in {(write.table, write.key) for write in switch.database.agent_writes}:
        if (row := switch.database.config[table].get(key)) is not None:
            factory = switch.saved.get(table, {}).get(key, {})
            rows[f"{table}|{key}"] = {field: value for field, value in row.items() if factory.get(field) != value}
    text, file = json.dumps(rows, indent=2, sort_keys=True) + "\n", GOLDEN / f"{switch.node.bgp}-{name}.json"
    if os.environ.get("GOLDEN") == "write":
        file.write_text(text)
    assert text == file.read_text()


def test_the_manual_shows_the_same_leaf():
    blocks = re.findall(r"```text\n(.*?)```", (GOLDEN.parents[2] / "docs/rows.md").read_text(), re.DOTALL)
    lines = map(str.split, "".join(blocks).splitlines())
    shown = {key: dict(field.split("=") for field in fields) for key, *fields in lines}
    assert shown == json.loads((GOLDEN / "bgpcfgd-leaf1.json").read_text())
