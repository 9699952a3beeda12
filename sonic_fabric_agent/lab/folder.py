"""Everything a lab keeps on the machine, which is one folder."""

import pickle
from dataclasses import dataclass
from pathlib import Path

from ..cabling.model import Topology

LABS = Path("/run/fabric-lab")
AGENT_LOG, SYSLOG = "sonic-fabric-agent.log", "syslog"


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def socket(self) -> Path:
        return self.path / "supervisor.sock"

    @property
    def log(self) -> Path:
        return self.path / "supervisor.log"

    def disk(self, node: str) -> Path:
        """What survives a node's reboot: its /host, /etc/sonic and /var/log, under those names."""
        return self.path / "nodes" / node

    def saved_config(self, switch: str) -> Path:
        return self.disk(switch) / "etc/sonic/config_db.json"

    def node_log(self, node: str, name: str) -> Path:
        return self.disk(node) / "var/log" / name

    def save_topology(self, topology: Topology) -> None:
        (self.path / "topology").write_bytes(pickle.dumps(topology))

    def load_topology(self) -> Topology:
        # Only root can write here.
        topology: Topology = pickle.loads((self.path / "topology").read_bytes())
        return topology
