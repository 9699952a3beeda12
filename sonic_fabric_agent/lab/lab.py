"""A lab, by name. It holds no state of its own, so any number of commands and tests can drive one lab."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..cabling.model import Cable, End, Node, Topology, find_end, find_node
from ..config.paths import SOCKET
from ..core.api.views import FabricView, StatusView
from ..core.model.errors import BadInput, Refused
from ..core.model.text import printable
from . import control, packages, provision
from .checks.convergence import Verdict, judge_agents, judge_by_one
from .checks.routes import judge_kernels
from .folder import LABS, Folder
from .impairment import Impairment
from .kernel import QUERY, QUESTIONS, Kernel
from .launcher import kill_supervisor, start_supervisor
from .node.environment import node_environment
from .sonic_root import SonicRoot
from .timing import TIMINGS

if TYPE_CHECKING:
    from redis import Redis

    from ..cli.client import Client

DEFAULT_NAME = "default"
DEFAULT_TIMEOUT = 300.0
AGENT = "sonic-fabric-agent"  # its unit
_AGENTS_TABLES = (
    *("INTERFACE", "LOOPBACK_INTERFACE", "BGP_NEIGHBOR", "STATIC_ROUTE", "COPP_TRAP", "DEVICE_METADATA"),
    *("BGP_GLOBALS", "BGP_GLOBALS_AF_NETWORK", "BGP_NEIGHBOR_AF", "PREFIX", "PREFIX_SET", "ROUTE_MAP"),
    *("ROUTE_MAP_SET", "AS_PATH_SET", "COMMUNITY_SET"),
)

Progress = Callable[[Verdict], None]


class Lab:
    def __init__(self, name: str = DEFAULT_NAME) -> None:
        # It is a folder's name, and part of a socket's path.
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}", name):
            raise BadInput(f"'{printable(name)}' cannot name a lab. Use up to 63 letters, digits, '-', '_' and '.'.")
        self.name = name
        self.folder = Folder(LABS / name)

    # Building and removing

    def up(
        self,
        topology: Topology,
        timing: str = "quick",
        timeout: float = DEFAULT_TIMEOUT,
        progress: Progress | None = None,
        keep: bool = False,
        sonic: SonicRoot | None = None,
    ) -> None:
        """Returns once the lab has converged. Otherwise removes it again, unless told to keep it."""
        self.create(topology, timing, sonic)
        try:
            self.start(*(node.name for node in topology.nodes.values() if node.powered))
            self.wait(timeout, progress)
        except BaseException:
            if not keep:
                self.down()
            raise

    def create(self, topology: Topology, timing: str = "quick", sonic: SonicRoot | None = None) -> None:
        """Builds the lab with every node powered off, so that a node's files can be changed before it first boots.

        With `sonic`, its switches run the daemons found there in place of the stand-ins.
        """
        assert timing in TIMINGS
        _require_root()
        provision.require_programs()
        provision.check_checkouts(topology)
        try:
            self.folder.path.mkdir(mode=0o700, parents=True)
        except FileExistsError:
            raise Refused(f"Lab '{self.name}' exists. Run 'fabric-lab down' first, or pick another --lab.") from None
        try:
            self.folder.save_topology(topology)
            provision.install(self.folder, topology, sonic)
            start_supervisor(self.folder, timing)
        except BaseException:
            self.down()
            raise

    def down(self) -> None:
        """Ends every process and removes every file of the lab. A lab that is not there is fine."""
        _require_root()
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
        try:
            kill_supervisor(self.folder)
            with suppress(FileNotFoundError):
                shutil.rmtree(self.folder.path)
            with suppress(OSError):
                LABS.rmdir()  # unless other labs are in it
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    # Power, configuration and cables

    def start(self, *nodes: str) -> None:
        self._ask_supervisor("start", *self._known(nodes))

    def stop(self, *nodes: str) -> None:
        self._ask_supervisor("stop", *self._known(nodes))

    def reboot(self, *nodes: str) -> None:
        self.stop(*nodes)
        self.start(*nodes)

    def reset_config(self, *switches: str) -> None:
        """Saves the factory configuration and reloads it. The agent runs on."""
        for switch in self._switches(switches):
            provision.save_factory_config(self.folder, switch)
            if switch.name in self.running():
                self._ask_node(switch.name, "reload")

    def wipe_state(self, *switches: str) -> None:
        nodes = self._switches(switches)
        self.stop(*switches)
        for switch in nodes:
            provision.erase_agent_state(self.folder, switch)
        self.start(*switches)

    def install(self, *switches: str, checkout: Path | None = None) -> None:
        """None is the lab's own release. A switch that had no agent also gets the key, and its flag."""
        nodes, topology = self._switches(switches), self.folder.load_topology()
        if checkout:
            packages.version_in(checkout)
        for switch in nodes:
            if is_on := switch.name in self.running():
                self.systemctl(switch.name, "stop", AGENT)
            packages.install(self.folder.disk(switch.name), checkout)
            if not provision.agent_folder(self.folder, switch).exists():
                provision.give_key_and_flag(self.folder, topology, switch, provision.current_key(self.folder, topology))
            if is_on:
                self.systemctl(switch.name, "start", AGENT)

    def plug(self, a: str, b: str) -> None:
        """Each end is NODE:PORT."""
        self._ask_supervisor("plug", *self._ends(a, b))

    def unplug(self, a: str, b: str) -> None:
        self._ask_supervisor("unplug", *self._ends(a, b))

    def impair(self, a: str, b: str, impairment: Impairment) -> None:
        """It lasts through reboots, until the cable is mended, impaired anew or pulled."""
        self._ask_supervisor("impair", *self._ends(a, b), impairment)

    def mend(self, *ends: str) -> None:
        """With no ends, every cable."""
        self._ask_supervisor("mend", *(self._ends(*ends) if ends else ()))

    def systemctl(self, node: str, verb: str, unit: str, signal_number: int = signal.SIGTERM) -> dict[str, Any]:
        """Returns the unit's ActiveState, MainPID and Starts since boot. The signal is for `kill`."""
        return dict(self._ask_node(node, "systemctl", verb, unit, signal_number))

    # Looking inside

    @property
    def nodes(self) -> dict[str, Node]:
        _require_root()
        try:
            return dict(self.folder.load_topology().nodes)
        except FileNotFoundError:
            raise self._absent() from None

    def running(self) -> dict[str, int]:
        """The pid of each running node's first process."""
        return dict(self._ask_supervisor("state")[0])

    def taking_part(self) -> dict[str, int]:
        """The same, less the switches that have no agent."""
        return {name: pid for name, pid in self.running().items() if packages.is_installed(self.folder.disk(name))}

    def cables(self) -> list[Cable]:
        return [Cable(End(*a), End(*b)) for a, b in self._ask_supervisor("state")[1]]

    def agent_folder(self, switch: str) -> Path:
        """The switch's /host/fabric-agent, whether or not it is running."""
        return provision.agent_folder(self.folder, self._switches((switch,))[0])

    def path(self, node: str, path: str) -> Path:
        """A file of a running node. Write /run, since /var/run would lead back out."""
        return Path(f"/proc/{self._pid(node)}/root{path}")

    def command(self, node: str, *command: str) -> list[str]:
        """A command line that runs `command` on the node, in the current folder if the node has it."""
        pid = self._pid(node)
        environment = node_environment()
        environment["PATH"] += os.pathsep + os.environ.get("PATH", "/bin")
        folder = "/"
        with suppress(OSError):
            folder = os.getcwd() if os.path.samefile(f"/proc/{pid}/root{os.getcwd()}", ".") else folder
        return [
            *("nsenter", f"--target={pid}", "--net", "--mount", "--uts", "--ipc", "--pid"),
            *("setpriv", "--pdeathsig=KILL"),  # nsenter passes no signal on
            *("env", f"--chdir={folder}", *(f"{name}={value}" for name, value in environment.items()), *command),
        ]

    def run(self, node: str, *command: str, input: str = "") -> subprocess.CompletedProcess[str]:
        line = self.command(node, *command)
        return subprocess.run(line, input=input, capture_output=True, text=True, errors="replace", check=False)

    def kernel(self, node: str) -> Kernel:
        line = ["nsenter", f"--net=/proc/{self._pid(node)}/ns/net", *QUERY]
        answer = subprocess.run(line, input="\n".join(QUESTIONS), capture_output=True, text=True, check=False)
        if answer.returncode:
            raise Refused(f"The kernel of {node} cannot be read: {answer.stderr.strip()}")
        return Kernel.parse(answer.stdout)

    def redis(self, switch: str, database: int) -> "Redis":
        from redis import Redis  # slow to import, like gRPC below, and `exec` needs neither

        path = self.path(switch, "/run/redis/redis.sock")
        return Redis(unix_socket_path=str(path), db=database, decode_responses=True)

    def rows(self, switch: str) -> dict[str, object]:
        """The tables of CONFIG_DB to which the agent adds rows."""
        from .node.database import CONFIG_DB

        with self.redis(switch, CONFIG_DB.number) as redis:
            keys = (key for table in _AGENTS_TABLES for key in redis.scan_iter(f"{table}|*", 1000))
            return {str(key): redis.hgetall(key) for key in keys}

    def fabric(self, switch: str) -> FabricView:
        """The fabric as that switch's agent sees it."""
        with self._client(switch) as client:
            return client.fabric()

    def status(self, switch: str) -> StatusView:
        with self._client(switch) as client:
            return client.status()

    def _client(self, switch: str) -> "Client":
        from ..cli.client import Client

        return Client.local(self.path(switch, SOCKET))

    # Convergence

    def verdict(self, hasty: bool = False) -> Verdict:
        """Asks every agent and kernel. In haste, the word of one agent that the fabric is not ready is enough."""
        nodes, running = self.nodes, self.taking_part()
        cables = [cable for cable in self.cables() if cable.a.node in running and cable.b.node in running]
        switches = [nodes[name] for name in running if not nodes[name].server]
        views: dict[str, FabricView] = {}
        silent = {}
        for switch in reversed(switches):  # the spines, which come first, are the busiest
            try:
                views[switch.name] = view = self.fabric(switch.name)
            except Refused:
                silent[switch.name] = provision.last_log_line(self.folder, switch)
            else:
                if hasty and (verdict := judge_by_one(nodes, cables, switches, view)):
                    return verdict
        verdict = judge_agents(nodes, cables, dict(reversed(views.items())), silent)
        if verdict.problems:
            return verdict
        self_addressing = {name for name in running if not nodes[name].addressed}
        return judge_kernels(verdict, cables, views, {name: self.kernel(name) for name in running}, self_addressing)

    def wait(self, timeout: float = DEFAULT_TIMEOUT, progress: Progress | None = None) -> None:
        """Returns once the lab has converged, or raises Refused with the reasons."""
        deadline = time.monotonic() + timeout
        was_clean = False
        while True:
            began = time.monotonic()
            verdict = self.verdict(hasty=began < deadline)
            if progress:
                progress(verdict)
            # Twice, since a change made a moment ago may not have shown the first time.
            if was_clean and not verdict.problems:
                return
            if verdict.problems and began >= deadline:
                raise Refused(f"Lab '{self.name}' has not converged after {timeout:g} s:\n{verdict.explain()}")
            was_clean = not verdict.problems
            # Asking a large fabric must leave it most of the processor.
            time.sleep(0.3 if was_clean else min(max(0.3, 3 * (time.monotonic() - began)), 5))

    # The supervisor

    def _ask_supervisor(self, verb: str, *arguments: object) -> Any:
        _require_root()
        try:
            return control.call(self.folder.socket, verb, *arguments)
        except OSError:
            raise self._absent() from None

    def _ask_node(self, node: str, verb: str, *arguments: object) -> Any:
        try:
            return control.call(self.path(node, control.NODE_SOCKET), verb, *arguments)
        except OSError:
            raise Refused(f"{node} went off before it answered.") from None

    def _absent(self) -> Refused:
        if self.folder.path.exists():
            return Refused(f"Lab '{self.name}' is not running. Clear its remains with 'fabric-lab down'.")
        others = ", ".join(sorted(path.name for path in LABS.glob("*")))
        hint = f", or pick one with --lab: {others}" if others else ""
        return Refused(f"There is no lab '{self.name}'. Start it with 'fabric-lab up'{hint}.")

    def _pid(self, node: str) -> int:
        running = self.running()
        if node not in running:
            raise Refused(f"{find_node(self.nodes, node).name} is powered off. Run 'fabric-lab start {node}'.")
        return running[node]

    def _known(self, names: tuple[str, ...]) -> list[str]:
        nodes = self.nodes
        return [find_node(nodes, name).name for name in names]

    def _switches(self, names: tuple[str, ...]) -> list[Node]:
        nodes = self.nodes
        for name in names:
            if find_node(nodes, name).server:
                raise BadInput(f"{name} is a server. Name a switch.")
        return [nodes[name] for name in names]

    def _ends(self, a: str, b: str) -> list[tuple[str, str]]:
        ends = [self._end(text) for text in (a, b)]
        if ends[0] == ends[1]:
            raise BadInput(f"both ends are {ends[0]}. A cable needs two ports.")
        return [(end.node, end.port) for end in ends]

    def _end(self, text: str) -> End:
        """Besides the ports of its model, a switch has those that a breakout made."""
        nodes, node = self.nodes, text.partition(":")[0]
        try:
            return find_end(nodes, text)
        except BadInput:
            present = (End(node, port) for port in self._ask_supervisor("ports", node) if port.startswith("Ethernet"))
            for end in (*present, *(end for cable in self.cables() for end in cable.ends)):
                if str(end).lower() == text.lower():
                    return end
            raise


def _require_root() -> None:
    if os.geteuid() != 0:
        raise Refused("The lab makes network namespaces, which needs root. Use sudo, or try 'fabric-lab simulate'.")
