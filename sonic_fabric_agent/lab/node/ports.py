"""Stand-ins for portmgrd and portsyncd: PORT rows go to the kernel, and the kernel's link state to APPL_DB."""

import asyncio
import socket
from pathlib import Path

from ...cabling.ports import PORT_NAME
from ...core.model.text import natural
from .. import linux
from ..factory import SUPPORTED
from .database import APPL_DB, CONFIG_DB, STATE_DB, Row, follow
from .producers import channel


def front_ports(prefix: str = "") -> set[str]:
    return {name.removeprefix(prefix) for _, name in socket.if_nameindex() if name.startswith(f"{prefix}Ethernet")}


async def fit(ports: set[str], prefix: str = "") -> None:
    """Has the supervisor make and remove interfaces, as the ASIC's driver would."""
    if ports != front_ports(prefix):
        print(*sorted(ports, key=natural), flush=True)
        while ports != front_ports(prefix):
            await asyncio.sleep(0.02)


class Ports:
    def __init__(self) -> None:
        self._reported: dict[str, str | None] = {}  # the oper_status of each configured port
        self.rows: dict[str, Row] = {}
        self._writing = asyncio.Lock()
        self.initialised = False

    async def portmgrd(self) -> None:
        rows = self.rows
        async with APPL_DB.connect() as appl, STATE_DB.connect() as state:
            async for changes in follow({"PORT": CONFIG_DB}):
                commands = []
                async with self._writing:
                    kept = dict.fromkeys(self._reported, True) | {port: row is not None for _, port, row in changes}
                    fitted = {port for port in kept if kept[port] and PORT_NAME.fullmatch(port)}
                    await fit(fitted)
                    to_appl, to_state = appl.pipeline(), state.pipeline()
                    for _, port, row in changes:
                        # A new port with no admin_status is down. A field that is removed later keeps its value.
                        fields = rows[port] = rows.get(port, {"admin_status": "down", "mtu": "9100"}) | (row or {})
                        if row is None:
                            del rows[port]
                            self._reported.pop(port, None)
                            to_appl.delete(f"PORT_TABLE:{port}")
                            to_state.delete(f"PORT_TABLE|{port}")
                        else:
                            self._reported.setdefault(port, None)
                            to_appl.hset(f"PORT_TABLE:{port}", mapping=fields)
                            to_state.hset(f"PORT_TABLE|{port}", mapping={"state": "ok", **SUPPORTED})
                        if port in fitted:
                            commands.append(f"link set dev {port} {'up' if fields['admin_status'] == 'up' else 'down'}")
                            if fields["mtu"].isdigit():
                                commands.append(f"link set dev {port} mtu {fields['mtu']}")
                    await to_appl.publish(channel("PORT_TABLE"), "G").execute()  # orchagent then reads the ports
                    await to_state.execute()
                await linux.attempt(*linux.IP_BATCH, lines=commands)
                await self._report()
                if not self.initialised:
                    await appl.hset("PORT_TABLE:PortConfigDone", "count", len(self._reported))
                    await appl.hset("PORT_TABLE:PortInitDone", "lanes", "0")
                    self.initialised = True

    async def portsyncd(self) -> None:
        with linux.netlink(linux.LINKS) as listener:
            async for _ in linux.changes(listener):
                await self._report()

    async def _report(self) -> None:
        async with self._writing:
            up = {port for port in front_ports() if Path("/sys/class/net", port, "operstate").read_text() == "up\n"}
            now = {port: "up" if port in up else "down" for port in self._reported}
            if news := now.items() - self._reported.items():
                self._reported |= now
                async with APPL_DB.connect() as appl, STATE_DB.connect() as state:
                    to_appl, to_state = appl.pipeline(), state.pipeline()
                    for port, status in news:
                        to_appl.hset(f"PORT_TABLE:{port}", "oper_status", status)
                        to_state.hset(f"PORT_TABLE|{port}", "netdev_oper_status", status)
                    await to_appl.execute()
                    await to_state.execute()
