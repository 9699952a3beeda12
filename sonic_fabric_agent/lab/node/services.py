"""The units of a switch and of a server, under SONiC's names."""

import asyncio
import json
import os
import socket
from contextlib import suppress
from pathlib import Path

from .. import linux
from ..packages import is_installed
from ..serving import Handler
from ..timing import Timing
from . import database
from .bgp_admin import set_bgp_status
from .breakout import breakout
from .coppmgrd import coppmgrd
from .daemons import StandIns
from .database import APPL_DB, APPL_STATE_DB, ASIC_DB, CONFIG_DB, COUNTERS_DB, FLEX_COUNTER_DB, STATE_DB
from .environment import COMMANDS
from .frr import start_frr
from .intfmgrd import LOOPBACK
from .lldpd import lldpmgrd, start_lldpd
from .login import start_sshd
from .ports import front_ports
from .systemd import Parts, Systemd, Unit
from .vlanmgrd import BRIDGE

FRR_CONFIG = Path("/host/frr.conf")  # a server that has one starts FRR at boot, and gets no static default route
CLEARED_STATE = ("PORT_TABLE", "INTERFACE_TABLE", "VLAN_TABLE", "VLAN_MEMBER_TABLE")


class Server:
    def __init__(self, timing: Timing) -> None:
        self.systemd = Systemd(
            Unit("lldpd", lambda parts: start_lldpd(parts, timing, "Linux server"), limited=False),
            Unit("frr", self._frr, limited=False, wanted=FRR_CONFIG.exists()),
        )
        self.handlers: list[Handler] = [self.systemd.systemctl]

    async def _frr(self, parts: Parts) -> None:
        config = FRR_CONFIG.read_text(errors="replace") if FRR_CONFIG.exists() else ""
        for family in ("-4", "-6") if config else ():
            await linux.attempt("ip", family, "-batch", "-", lines=["route flush exact default proto boot"])
        await start_frr(parts, config.splitlines(), more=["bfdd"] if " bfd" in config else [])


class Switch:
    def __init__(self, timing: Timing, daemons: StandIns) -> None:
        self._timing = timing
        self._daemons = daemons
        redis = Unit("database", self._database, limited=False)
        self._swss = Unit("swss", self._start_swss, requires=redis)
        self._caclmgrd = Unit("caclmgrd", daemons.caclmgrd, requires=redis, limited=False)
        # It requires nothing, so it has to cope with whatever happens to the others.
        agent = Unit("sonic-fabric-agent", self._agent, limited=False, wanted=is_installed(Path("/")))
        self.systemd = Systemd(
            redis,
            agent,
            self._caclmgrd,
            self._swss,
            Unit("bgp", daemons.bgp, requires=self._swss, after=agent),
            Unit("lldp", self._lldp, requires=self._swss),
            Unit("ssh", start_sshd, limited=False),
        )
        self.handlers: list[Handler] = [self.systemd.systemctl, self.save, self.reload, self.breakout, set_bgp_status]

    async def save(self) -> None:
        await database.save()

    async def reload(self) -> None:
        saved = database.read_saved()
        async with self.systemd.stopped(self._swss, self._caclmgrd):
            await database.load(saved, booting=False)

    async def breakout(self, parent: str, mode: str, force: bool) -> list[str]:
        return await breakout(parent, mode, force, self._daemons.prepare_ports)

    async def _database(self, parts: Parts) -> None:
        layout = Path("/run/redis/sonic-db/database_config.json")
        layout.parent.mkdir(parents=True, exist_ok=True)
        layout.write_text(json.dumps(database.LAYOUT, indent=4))
        Path(database.SOCKET).unlink(missing_ok=True)
        await parts.program(
            "redis",
            *("redis-server", "--bind", "127.0.0.1", "--unixsocket", database.SOCKET, "--dir", "/run/redis"),
            *("--save", "", "--notify-keyspace-events", "AKE", "--client-output-buffer-limit", "pubsub 0 0 0"),
        )
        await parts.until(Path(database.SOCKET).exists)
        await database.load(database.read_saved(), booting=True)

    async def _start_swss(self, parts: Parts) -> None:
        """A cold start: the ports go down and lose their addresses, and APPL_DB and ASIC_DB are emptied."""
        names = (name for _, name in socket.if_nameindex())
        commands = [f"link del dev {name}" for name in names if name.startswith(("Loopback", "Vlan", BRIDGE))]
        for port in front_ports():
            commands += [f"link set dev {port} down", f"address flush dev {port}"]
        await linux.run(*linux.IP_BATCH, lines=["link set dev eth0 up", *commands])
        for emptied in (APPL_DB, ASIC_DB, COUNTERS_DB, FLEX_COUNTER_DB, APPL_STATE_DB):
            async with emptied.connect() as client:
                await client.flushdb()
        async with STATE_DB.connect() as state:
            if stale := [key for table in CLEARED_STATE for key in await state.keys(f"{table}|*")]:
                await state.delete(*stale)
        await self._daemons.orchagent(parts)
        await self._daemons.intfmgrd(parts)
        parts.stand_in("coppmgrd", coppmgrd())
        # On a switch, BGP starts seconds later. Here it would start at once, and zebra misses the addresses of an
        # interface that is made while it starts.
        loopbacks = set(filter(LOOPBACK.fullmatch, await database.read_table(CONFIG_DB, "LOOPBACK_INTERFACE")))
        with suppress(TimeoutError):
            await asyncio.wait_for(parts.until(lambda: loopbacks <= {name for _, name in socket.if_nameindex()}), 10)

    async def _lldp(self, parts: Parts) -> None:
        hwsku = (await database.read_table(CONFIG_DB, "DEVICE_METADATA")).get("localhost", {}).get("hwsku")
        description = f"SONiC Software Version: SONiC.fabric-lab - HwSku: {hwsku} - Kernel: {os.uname().release}"
        await start_lldpd(parts, self._timing, description, "-I", "Ethernet*,eth0", "-C", "eth0", paused=True)
        parts.stand_in("lldpmgrd", lldpmgrd())
        await self._daemons.lldp_syncd(parts)

    async def _agent(self, parts: Parts) -> None:
        await parts.notifying_program("sonic-fabric-agent", f"{COMMANDS}/sonic-fabric-agent")
