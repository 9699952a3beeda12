"""One powered node, seen from the supervisor: its namespaces, and the far end of each of its ports.

Every port is a veth whose other half, its *jack*, stays in the supervisor. So a port exists with no cable in it, and
keeps its addresses and its index when one is pulled, as on a real switch.
"""

import asyncio
import itertools
import logging
import os
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..cabling.model import Node
from ..core.model.errors import Refused
from . import linux
from .kernel import QUERY, QUESTIONS, Address, Kernel
from .sonic_root import VETH_PREFIX, SonicRoot

IFF_UP = 0x1
MANAGEMENT = "eth0"

# Linux reports a carrier change up to a second late if the two halves of a veth have the same index.
_jack_numbers = itertools.count(100_000, 2)


class Machine:
    def __init__(self, node: Node, disk: Path, process: asyncio.subprocess.Process, pid: int) -> None:
        self.node = node
        self.pid = pid  # of its first process, as the machine that runs the lab counts
        self.jacks: dict[str, str] = {}
        self.raised: set[str] = set()
        self._disk = disk
        self._process = process
        self._handle = os.open(f"/proc/{pid}", os.O_RDONLY)  # unlike a pid, never comes to mean another process
        self._configured: dict[str, list[Address]] = {}
        sonic = SonicRoot.installed_on(disk)
        self._has_taps = sonic is not None and sonic.has_asic

    @classmethod
    async def create(cls, node: Node, disk: Path, timing: str) -> "Machine":
        """The node's namespaces, with nothing started in them yet."""
        with (disk / "var/log/syslog").open("ab") as log:
            process = await asyncio.create_subprocess_exec(
                *("unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child"),
                *(sys.executable, "-m", f"{__package__}.node.init"),
                *(str(disk), "server" if node.server else "switch", node.hostname, timing),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
            )
        return cls(node, disk, process, int(await _hear(process, node, disk)))

    async def boot(self, ports: Iterable[str]) -> None:
        await self.fit(ports)
        assert self._process.stdin
        self._process.stdin.write(b"boot\n")
        while (line := await _hear(self._process, self.node, self._disk)) != b"booted\n":
            await self._refit(line)

    async def follow_ports(self) -> None:
        """A switch has the interfaces that its PORT table lists, as that changes."""
        assert self._process.stdout
        async for line in self._process.stdout:
            try:
                await self._refit(line)
            except Refused as error:
                logging.warning("%s cannot have its ports: %s", self.node.name, error)

    async def _refit(self, line: bytes) -> None:
        ports = [MANAGEMENT, *line.decode().split()]
        self.raised &= {*ports}
        gone = [self.jacks.pop(port) for port in self.jacks.keys() - ports]
        await linux.attempt(*linux.IP_BATCH, lines=[f"link del dev {jack}" for jack in gone])
        await self.fit(ports)

    async def fit(self, ports: Iterable[str]) -> None:
        new = [port for port in dict.fromkeys(ports) if port not in self.jacks]
        commands = []
        for port in new:
            number = next(_jack_numbers)
            self.jacks[port] = f"jack{number}"
            # Behind a tap, a veth keeps a MAC of its own, or the kernel would take each packet twice.
            address = f"address {self._mac(port)}" if self._veth(port) == port else ""
            commands.append(
                f"link add name jack{number} index {number} mtu 9216 type veth "
                f"peer name {self._veth(port)} {address} mtu 9100 netns /proc/{self.pid}/ns/net"
            )
        await linux.run(*linux.IP_BATCH, lines=commands)
        for port in new if self._has_taps else ():
            linux.stop_offloading(self.jacks[port])  # a tap would get a server's packets with no checksum
        if self.node.server:
            await self._ip([f"link set dev {port} up" for port in self.jacks])

    def read_raised(self) -> None:
        """Notes which ports are administratively up."""
        interfaces = Path(f"/proc/{self.pid}/root/sys/class/net")
        self.raised = {port for port in self.jacks if _flags(interfaces / self._veth(port)) & IFF_UP}

    async def kernel(self) -> Kernel:
        return Kernel.parse(await linux.run(*linux.in_network_of(self.pid), *QUERY, lines=QUESTIONS))

    async def configure_server(self, addresses: dict[str, list[Address]]) -> None:
        """Gives a server these addresses, and default routes to the upper end of each unless it is to learn those."""
        if addresses == self._configured:
            return
        old, new = ({(port, ours) for port in of for ours in of[port]} for of in (self._configured, addresses))
        self._configured = addresses
        commands = [f"address del {ours} dev {port}" for port, ours in old - new]
        commands += [f"address add {ours} dev {port}" for port, ours in new - old]
        for version, default in () if (self._disk / "host/frr.conf").exists() else ((4, "0.0.0.0/0"), (6, "::/0")):
            if hops := [f"nexthop via {ours.network[1]} dev {port}" for port, ours in new if ours.version == version]:
                commands.append(f"route replace {default} {' '.join(hops)}")
        await self._ip(commands)

    def cut_power(self) -> None:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._handle, signal.SIGKILL)

    async def ended(self) -> None:
        """Returns when every process of the node has gone."""
        await self._process.wait()

    def close(self) -> None:
        os.close(self._handle)

    async def _ip(self, commands: list[str]) -> None:
        await linux.attempt(*linux.in_network_of(self.pid), *linux.IP_BATCH, lines=commands)

    def _veth(self, port: str) -> str:
        return VETH_PREFIX + port if self._has_taps and port != MANAGEMENT else port

    def _mac(self, port: str) -> str:
        # LLDP takes its chassis id from eth0, whose MAC is not the switch's own on many platforms.
        if port == MANAGEMENT and not self.node.server:
            return f"{int(self.node.mac[:2], 16) ^ 0x04:02x}{self.node.mac[2:]}"
        return self.node.mac


def _flags(interface: Path) -> int:
    try:
        return int((interface / "flags").read_text(), 16)
    except OSError:
        return 0


async def _hear(process: asyncio.subprocess.Process, node: Node, disk: Path) -> bytes:
    assert process.stdout
    if line := await process.stdout.readline():
        return line
    await process.wait()
    last_log_line = (disk / "var/log/syslog").read_text(errors="replace").splitlines()[-1:]
    raise Refused(f"{node.name} did not boot: {''.join(last_log_line)}")
