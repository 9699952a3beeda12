"""The lab's one background process. It powers the nodes and joins their ports.

It is the first process of a PID namespace, and every node descends from it. Killing it therefore ends the whole lab,
and Linux then frees every namespace, mount and interface.
"""

import asyncio
import itertools
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..cabling.model import Cable, End
from ..core.model.errors import Refused
from . import linux, provision
from .folder import Folder
from .impairment import Impairment, ruleset
from .kernel import Address, lower_end
from .machine import MANAGEMENT, Machine
from .serving import serve

# A cable is a bridge that floods everything, LLDP included, between two jacks.
BRIDGE = "type bridge group_fwd_mask 0x4000 mcast_snooping 0 ageing_time 0"


class Supervisor:
    def __init__(self, folder: Folder, timing: str) -> None:
        topology = folder.load_topology()
        self._folder = folder
        self._timing = timing
        self._nodes = topology.nodes
        self._cables = list(topology.cables)
        self._running: dict[str, Machine] = {}
        self._watchers: dict[str, asyncio.Task[None]] = {}
        self._bridges: dict[Cable, str] = {}
        self._bridge_numbers = itertools.count()
        self._lit: dict[str, str] = {}  # the bridge of each jack that has a signal
        self._impaired: dict[tuple[End, End], Impairment] = {}
        self._ruleset = ruleset(())
        self._power = {name: asyncio.Lock() for name in self._nodes}
        self._patching = asyncio.Lock()

    async def state(self) -> object:
        pids = {name: self._running[name].pid for name in self._nodes if name in self._running}
        return pids, [[(end.node, end.port) for end in cable.ends] for cable in self._cables]

    async def ports(self, name: str) -> list[str]:
        return list(self._running[name].jacks) if name in self._running else []

    async def start(self, *names: str) -> None:
        await asyncio.gather(*map(self._start, names))

    async def stop(self, *names: str) -> None:
        await asyncio.gather(*map(self._stop, names))

    async def plug(self, a: list[str], b: list[str]) -> None:
        cable = Cable(End(*a), End(*b))
        for other in self._cables:
            if set(other.ends) & set(cable.ends):
                raise Refused(f"the cable {other} is in the way. Pull it first with 'fabric-lab link del'.")
        self._cables.append(cable)
        for end in cable.ends:
            async with self._power[end.node]:
                if (machine := self._running.get(end.node)) and machine.node.server:
                    await machine.fit([end.port])
                    machine.read_raised()
        await self._patch()
        await self._address_servers(*(end.node for end in cable.ends))

    async def unplug(self, a: list[str], b: list[str]) -> None:
        cable = self._cable(a, b)
        await self.mend(a, b)
        self._cables.remove(cable)
        await self._patch()
        await self._address_servers(*(end.node for end in cable.ends))

    async def impair(self, a: list[str], b: list[str], impairment: list[Any]) -> None:
        self._cable(a, b)
        self._impaired.pop((End(*b), End(*a)), None)
        self._impaired[End(*a), End(*b)] = Impairment(*impairment)
        await self._patch()

    async def mend(self, *ends: list[str]) -> None:
        """With no ends, every cable."""
        mended = set(self._cable(*ends).ends) if ends else None
        self._impaired = {pair: each for pair, each in self._impaired.items() if mended and set(pair) != mended}
        await self._patch()

    def _cable(self, a: list[str], b: list[str]) -> Cable:
        for cable in self._cables:
            if set(cable.ends) == {End(*a), End(*b)}:
                return cable
        raise Refused(f"no cable joins {End(*a)} and {End(*b)}.")

    async def _start(self, name: str) -> None:
        async with self._power[name]:
            if name in self._running:
                return
            node = self._nodes[name]
            ports = [port for port, _ in self._far_ends(name)] if node.server else [MANAGEMENT]
            machine = await Machine.create(node, self._folder.disk(name), self._timing)
            try:
                await machine.boot(ports)
            except Refused:
                machine.cut_power()
                machine.close()
                raise
            self._running[name] = machine
            self._watchers[name] = asyncio.create_task(self._watch(machine))

    async def _stop(self, name: str) -> None:
        async with self._power[name]:
            if machine := self._running.pop(name, None):
                # The signal goes first: a switch that loses power closes no connection.
                await self._patch()
                machine.cut_power()
                await self._watchers.pop(name)

    async def _watch(self, machine: Machine) -> None:
        following = asyncio.create_task(self._follow(machine)), asyncio.create_task(machine.follow_ports())
        await machine.ended()
        for task in following:
            task.cancel()
        machine.close()
        if self._running.pop(machine.node.name, None):
            logging.warning("%s went off by itself", machine.node.name)
            await self._patch()

    async def _follow(self, machine: Machine) -> None:
        with linux.netlink(linux.LINKS | linux.ADDRESSES, machine.pid) as listener:
            async for _ in linux.changes(listener):
                machine.read_raised()
                # Shielded, since both serve other nodes too.
                await asyncio.shield(self._patch())
                neighbours = (far.node for _, far in self._far_ends(machine.node.name))
                await asyncio.shield(self._address_servers(machine.node.name, *neighbours))
                await asyncio.sleep(0.05)

    async def _patch(self) -> None:
        """A cable has a signal while both its nodes have power and both its ports are raised."""
        async with self._patching:
            commands = []
            lit: dict[str, str] = {}
            for cable in self._cables:
                if all(end.node in self._running and end.port in self._running[end.node].raised for end in cable.ends):
                    if cable not in self._bridges:
                        self._bridges[cable] = f"cable{next(self._bridge_numbers)}"
                        commands.append(f"link add name {self._bridges[cable]} up {BRIDGE}")
                    lit |= {self._running[end.node].jacks[end.port]: self._bridges[cable] for end in cable.ends}
            commands += [f"link set dev {jack} down nomaster" for jack, _ in self._lit.items() - lit.items()]
            for jack, bridge in lit.items():
                if self._lit.get(jack) != bridge:
                    commands += [f"link set dev {jack} master {bridge}", f"link set dev {jack} up"]
            self._lit = lit
            if (rules := ruleset(self._impaired_jacks())) != self._ruleset:
                self._ruleset = rules
                await linux.run("nft", "-f", "-", lines=rules)
            await linux.attempt(*linux.IP_BATCH, lines=commands)

    def _impaired_jacks(self) -> Iterator[tuple[str, str, Impairment]]:
        for ends, impairment in self._impaired.items():
            first, second = (self._running[e.node].jacks.get(e.port) if e.node in self._running else None for e in ends)
            yield from [(first, second, impairment)] if first and second else ()

    async def _address_servers(self, *names: str) -> None:
        """Does what a server's operator would: reads the switch's end of each link and takes the other.

        A router on an edge port is no part of the fabric, and brings its own addresses and routes.
        """
        for name in dict.fromkeys(name for name in names if self._nodes[name].server and self._nodes[name].addressed):
            async with self._power[name]:
                if name not in self._running:
                    continue
                addresses: dict[str, list[Address]] = {}
                for port, far in self._far_ends(name):
                    switch = self._running.get(far.node)
                    if switch and not switch.node.server and not provision.is_edge(self._folder, switch.node, far.port):
                        try:
                            addresses[port] = list(map(lower_end, (await switch.kernel()).link_addresses(far.port)))
                        except Refused as error:
                            logging.info("%s is going off: %s", far.node, error)
                await self._running[name].configure_server(addresses)

    def _far_ends(self, name: str) -> list[tuple[str, End]]:
        pairs = (pair for cable in self._cables for pair in (cable.ends, cable.ends[::-1]))
        return [(near.port, far) for near, far in pairs if near.node == name]


async def main(folder: Folder, timing: str) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    os.umask(0o022)
    linux.set_sysctls({"net.ipv6.conf.default.disable_ipv6": 1})  # jacks and cables must say nothing of their own
    supervisor = Supervisor(folder, timing)
    server = await serve(
        folder.socket,
        supervisor.state,
        supervisor.ports,
        supervisor.start,
        supervisor.stop,
        supervisor.plug,
        supervisor.unplug,
        supervisor.impair,
        supervisor.mend,
    )
    print("listening", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(Folder(Path(sys.argv[1])), sys.argv[2]))
