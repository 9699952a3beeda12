"""What a node finds on its disk at its first boot, and what the machine must have installed."""

import json
import shutil
from pathlib import Path

from ..cabling.model import NO_AGENT, Node, Topology
from ..config.directory import StateDirectory
from ..config.keys import format_keys, new_key
from ..config.paths import KEY_FILE, SETTINGS_FILE
from ..core.model.errors import Refused
from ..core.model.records import PeerType
from ..core.model.text import printable
from ..runtime.state_file import STATE_FILE, parse_state
from . import packages
from .factory import factory_config
from .folder import AGENT_LOG, Folder
from .node.environment import node_environment
from .sonic_root import SonicRoot

SONIC_VERSION = "fabric-lab"
PACKAGES = {
    "frr": "/usr/lib/frr/bgpd",
    "iproute2": "ip",
    "iptables": "ip6tables",
    "iputils-ping": "ping",
    "lldpd": "lldpd",
    "nftables": "nft",
    "openssh-server": "sshd",
    "redis-server": "redis-server",
    "util-linux": "nsenter",
}


def require_programs() -> None:
    path = node_environment()["PATH"]
    if missing := [package for package, program in PACKAGES.items() if not shutil.which(program, path=path)]:
        raise Refused(
            f"The lab needs the Debian packages {', '.join(missing)}. Run 'sudo make setup', or install them."
        )


def install(folder: Folder, topology: Topology, sonic: SonicRoot | None = None) -> None:
    key = format_keys([new_key()])
    for node in topology.nodes.values():
        (folder.disk(node.name) / "var/log").mkdir(parents=True)
        if node.server:
            continue
        if sonic:
            sonic.install_on(folder.disk(node.name))
        save_factory_config(folder, node)
        (folder.disk(node.name) / "etc/sonic/sonic_version.yml").write_text(f"build_version: '{SONIC_VERSION}'\n")
        if node.agent == NO_AGENT:
            packages.leave_out(folder.disk(node.name))
        else:
            packages.install(folder.disk(node.name), Path(node.agent) if node.agent else None)
            give_key_and_flag(folder, topology, node, key)


def check_checkouts(topology: Topology) -> None:
    for checkout in {node.agent for node in topology.nodes.values()} - {NO_AGENT}:
        if checkout:
            packages.version_in(Path(checkout))


def give_key_and_flag(folder: Folder, topology: Topology, switch: Node, key: str) -> None:
    agent = agent_folder(folder, switch)
    agent.mkdir(parents=True)
    (agent / KEY_FILE).touch(0o600)
    (agent / KEY_FILE).write_text(key)
    if switch.top_spine:
        (agent / SETTINGS_FILE).write_text(settings_text(topology, switch))


def current_key(folder: Folder, topology: Topology) -> str:
    """That of the first switch that has one, since it may have been rotated."""
    files = (agent_folder(folder, node) / KEY_FILE for node in topology.nodes.values())
    return next((file.read_text() for file in files if file.exists()), None) or format_keys([new_key()])


def settings_text(topology: Topology, switch: Node) -> str:
    return f"top_spine = true\ntop_spine_count = {spine_count(topology, switch)}\n" if switch.top_spine else ""


def spine_count(topology: Topology, spine: Node) -> int:
    """All the flagged spines, unless those that have power are then too few to found the fabric.

    A spine that starts later always counts them all, or it might found a fabric of its own.
    """
    spines = [node for node in topology.nodes.values() if node.top_spine]
    powered = sum(node.powered for node in spines)
    return powered if spine.powered and 2 * powered <= len(spines) else len(spines)


def agent_folder(folder: Folder, switch: Node) -> Path:
    return folder.disk(switch.name) / "host/fabric-agent"


def is_edge(folder: Folder, switch: Node, port: str) -> bool:
    """Whether the switch has stored an edge link on the port, which it does before it writes the address."""
    disk = StateDirectory(agent_folder(folder, switch))
    try:
        state = parse_state(disk.read(STATE_FILE) or b"")[1]
    except (OSError, ValueError):
        return False
    return any(link.port == port and link.peer.type is PeerType.EDGE for link in state.local_state.links)


def save_factory_config(folder: Folder, switch: Node) -> None:
    saved = folder.saved_config(switch.name)
    saved.parent.mkdir(parents=True, exist_ok=True)
    saved.write_text(json.dumps(factory_config(switch), indent=4) + "\n")


def erase_agent_state(folder: Folder, switch: Node) -> None:
    for entry in agent_folder(folder, switch).glob("*"):
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        elif entry.name not in (KEY_FILE, SETTINGS_FILE):
            entry.unlink()


def last_log_line(folder: Folder, switch: Node) -> str:
    """The last line of the agent's log, which says why if it keeps exiting."""
    try:
        log = (folder.node_log(switch.name, AGENT_LOG)).read_text(errors="replace")
    except FileNotFoundError:
        return ""
    return printable(log.rstrip().rpartition("\n")[2])
