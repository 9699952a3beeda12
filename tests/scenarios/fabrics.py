"""Short ways to build and look at simulated fabrics."""

from dataclasses import replace

from sonic_fabric_agent.cabling.model import End, Node
from sonic_fabric_agent.cabling.ports import four_lane_ports
from sonic_fabric_agent.core.api.requests import AddEdge
from sonic_fabric_agent.core.api.views import GetStatus, GetSwitch
from sonic_fabric_agent.lab.sim.invariants import Invariants
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from sonic_fabric_agent.lab.sim.world import World
from sonic_fabric_agent.sonic.db.interface import Db

SERVERS_PEER = "[fabric]\nserver_asn = 65001\n"


def world_of(topology, seed=0, off=(), settings=None):
    """A fabric that is racked but not started. `settings` adds to the agent.toml of the switches that it names."""
    nodes = {name: replace(node, powered=name not in off) for name, node in topology.nodes.items()}
    world = World(replace(topology, nodes=nodes), seed)
    for name, text in (settings or {}).items():
        files = world.switches[name].disk.files
        files["agent.toml"] = files.get("agent.toml", b"") + text.encode()
    return world


def running(topology, seed=0, off=(), settings=None):
    world = world_of(topology, seed, off, settings)
    world.power_on(spread=0.3)
    settle(world)
    return world


def site(seed=0):
    """Two spines and two leaves. server1 runs BGP with both leaves, and leaf1:Ethernet12 is an edge."""
    world = running(two_tiers(2, 2, 3), seed, settings=dict.fromkeys(("spine1", "spine2"), SERVERS_PEER))
    rack(world, "server1", "leaf1:8", "leaf2:8", server=True)
    world.run_bgp("server1", 65001)
    edge(world, "leaf1:12")
    return world


def at_once(world, *asked):
    """Gives each switch its request at the same moment, and returns the answers."""
    answers = [[] for _ in asked]
    for (name, request), answer in zip(asked, answers, strict=True):
        world.switches[name].runtime.ask(request, answer.append)
        world.switches[name].wake()
    while not all(answers):
        world.clock.run(0.1)
    return [answer[0] for answer in answers]


def codes(world, name="leaf1"):
    return sorted(problem.code for problem in status(world, name).problems)


def watched(world):
    """Check the promises at every step from now on, with no working link allowed to change."""
    invariants = Invariants(world)
    invariants.note_working_links()
    return invariants


def settle(world, timeout=120):
    assert world.settle(timeout) == []


def end(text):
    node, port = text.split(":")
    return End(node, port if port.startswith("eth") else f"Ethernet{port}")


def plug(world, *ends):
    world.plug(*map(end, ends))


def rack(world, name, *cables, top=False, mac=None, server=False, ports=6):
    """Add a node, still switched off, with its first ports cabled to `cables`."""
    mac = mac or f"02:00:00:aa:{len(world.nodes):02x}:00"
    world.add(Node(name, server, top, mac, name, () if server else four_lane_ports(ports), True))
    for number, far in enumerate(cables):
        plug(world, f"{name}:eth{number + 1}" if server else f"{name}:{4 * number}", far)
    return world.switches.get(name)


def edge(world, text, network="192.0.2"):
    """Cable a router that announces a default route, and declare the port."""
    router = f"router-{end(text).node}"
    rack(world, router, text, server=True)
    world.run_bgp(router, 64496, gateway=True)
    settle(world)  # until it is declared, it is taken for a server
    world.ask(end(text).node, AddEdge("", end(text).port, f"{network}.1/29", f"{network}.6", 64496))
    settle(world)
    return router


def agent(world, name):
    return world.switches[name].runtime.agent


def known(world, name):
    return agent(world, name).view


def record(world, name):
    return agent(world, name).record


def port(world, text):
    return record(world, end(text).node).port[end(text).port]


def verdict(thing):
    """The state and the reason's code of a record or a view."""
    return str(thing.state), thing.reason.code if thing.reason else None


def view(world, name):
    return world.ask(name, GetSwitch(record(world, name).chassis_id))


def status(world, name="leaf1"):
    return world.ask(name, GetStatus())


def voters(world, name="leaf1"):
    return sorted(voter.name for voter in status(world, name).voters)


def rows(world, name):
    """A switch's addresses, peers, routes and ASN."""
    config = world.switches[name].database.config
    tables = "INTERFACE", "LOOPBACK_INTERFACE", "BGP_NEIGHBOR", "STATIC_ROUTE"
    found = {f"{table}|{key}": dict(row) for table in tables for key, row in config[table].items()}
    return found | {"bgp_asn": config["DEVICE_METADATA"].get("localhost", {}).get("bgp_asn")}


def in_every_release(rows):
    """Without what releases write differently: blackholes' next hops and IPv6 halves, and a link-local flag."""
    differing = "nexthop", "ipv6_use_link_local_only"
    return {
        key: {name: value for name, value in row.items() if name not in differing} if isinstance(row, dict) else row
        for key, row in rows.items()
        if not key.endswith("/65")
    }


def all_rows(world):
    return {name: rows(world, name) for name, switch in world.switches.items() if switch.powered}


def writes(world):
    return {name: len(switch.database.agent_writes) for name, switch in world.switches.items()}


def put(world, name, row_id, fields):
    table, key = row_id.split("|", 1)
    world.switches[name].database.put(Db.CONFIG, table, key, fields)


def configure(world, name, text):
    world.switches[name].disk.files["agent.toml"] = text.encode()
    world.clock.run(2.5)
