"""Tables of a small switch, and desired states for it."""

from collections import defaultdict
from types import SimpleNamespace

from sonic_fabric_agent.cabling.model import leaf_spine
from sonic_fabric_agent.core.decision.intent import addresses_of, router_of, sessions_of
from sonic_fabric_agent.core.model.intent import DesiredState
from sonic_fabric_agent.core.model.local_state import LocalState
from sonic_fabric_agent.core.model.records import Lease, Link, Peer, PeerType
from sonic_fabric_agent.lab.factory import factory_config
from sonic_fabric_agent.lab.sim.database import MemoryDatabase
from sonic_fabric_agent.sonic.db.interface import Db
from sonic_fabric_agent.sonic.observe import TABLES
from sonic_fabric_agent.sonic.reconcile import BGP_MANAGERS, PRODUCERS, Ownership, reconcile

LEASE = Lease("02:00:00:00:01:00", "leaf1", "100.127.0.2", "100.64.2.0/23", "fd00:0:0:2::/64", 4208323074, 3, 10)
SPINE = Peer(PeerType.SWITCH, "spine1", "02:00:00:00:00:00", "Ethernet0")
UPLINK = Link("Ethernet0", SPINE, SPINE.chassis_id, 1, "100.64.0.2/30", "fd00:0:0:1::1:2/126", 4208323073, 0)


def joined_by(*links):
    cycle = SimpleNamespace(drained_ports=(), local_state=LocalState(LEASE.chassis_id, LEASE.chassis_id))
    linked = {"addresses": addresses_of(links), "sessions": sessions_of(cycle, links)}
    return DesiredState(has_key=True, router=router_of(LEASE), link_local=("Ethernet0",), **linked)


JOINED = joined_by(UPLINK)


def tables(**given):
    return {name: {} for names in TABLES.values() for name in names} | given


def preset(name):
    config = factory_config(leaf_spine(1, 1).nodes["leaf1"])
    if name == "t1":
        return config
    ports = config["PORT"]
    bare = {"DEVICE_METADATA": {"localhost": {"mac": LEASE.chassis_id}}}
    return (
        bare
        | {
            "l2": {"PORT": ports, "VLAN_MEMBER": {f"Vlan1000|{port}": {"tagging_mode": "untagged"} for port in ports}},
            "l3": {
                "PORT": ports,
                "INTERFACE": {p: {} for p in ports},
                "LOOPBACK_INTERFACE": config["LOOPBACK_INTERFACE"],
            },
            "empty": {},
        }[name]
    )


class Switch:
    def __init__(self, config):
        self.database = MemoryDatabase(lambda db, table: None)
        self.database.load(defaultdict(dict, config))
        self.config = self.database.config
        self.ownership = Ownership()
        self.producers = (*PRODUCERS, BGP_MANAGERS["bgpcfgd"])

    def apply(self, desired):
        """Reconcile, and check that one pass was enough."""
        plans = []
        for _ in range(3):
            plans.append(
                reconcile(
                    self.producers,
                    desired,
                    self.database.read(Db.CONFIG, list({*TABLES[Db.CONFIG], *self.config})),
                    self.ownership,
                    {},
                )
            )
            self.database.write(Db.CONFIG, plans[-1].writes)
            self.ownership = plans[-1].ownership
        assert plans[1].writes == plans[2].writes == () and plans[2].ownership == plans[1].ownership
        return plans[0]
