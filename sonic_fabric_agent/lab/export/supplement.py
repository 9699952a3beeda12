"""What docker-sonic-vs lacks: the units bgp, lldp and sonic-fabric-agent, made of the lab's stand-ins.

It runs in the container, beside the image's own Redis, orchagent, intfmgrd and FRR.
"""

import asyncio
import logging
from pathlib import Path

from ...core.model.errors import Refused
from .. import linux
from ..control import NODE_SOCKET
from ..node import frr
from ..node.bgpcfgd import bgpcfgd
from ..node.bgpmon import bgpmon
from ..node.daemons import StandIns
from ..node.database import CONFIG_DB, read_table
from ..node.lldpd import lldpmgrd, start_lldpd
from ..node.systemd import Parts, Systemd, Unit
from ..serving import serve
from ..timing import TIMINGS

TIMING = TIMINGS["quick"]


async def bgp(parts: Parts) -> None:
    """FRR stays with the image's supervisord, which knows how to join zebra to fpmsyncd."""
    daemons = [name for name in ("mgmtd", "zebra", "staticd", "bgpd") if (frr.DAEMONS / name).exists()]
    await linux.run("supervisorctl", "stop", *reversed(daemons))
    for name in daemons:
        (socket := frr.SOCKETS / f"{name}.vty").unlink(missing_ok=True)
        await linux.run("supervisorctl", "start", name)
        await parts.until(socket.exists)
    metadata = (await read_table(CONFIG_DB, "DEVICE_METADATA")).get("localhost", {})
    await frr.configure(frr.startup_commands(metadata, await read_table(CONFIG_DB, "LOOPBACK_INTERFACE")))
    parts.stand_in("bgpcfgd", bgpcfgd())
    parts.stand_in("bgpmon", bgpmon(TIMING.bgp_poll))


async def lldp(parts: Parts) -> None:
    description = "SONiC Software Version: docker-sonic-vs"
    await start_lldpd(parts, TIMING, description, "-I", "Ethernet*,eth0", "-C", "eth0", paused=True)
    parts.stand_in("lldpmgrd", lldpmgrd())
    await StandIns(TIMING).lldp_syncd(parts)


async def agent(parts: Parts) -> None:
    await parts.program("sonic-fabric-agent", "/usr/sbin/sonic-fabric-agent")


async def supervise() -> None:
    systemd = Systemd(Unit("bgp", bgp), Unit("lldp", lldp), Unit("sonic-fabric-agent", agent, limited=False))
    Path(NODE_SOCKET).parent.mkdir(exist_ok=True)
    server = await serve(NODE_SOCKET, systemd.systemctl)
    await systemd.boot()
    await server.serve_forever()


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(module)s: %(message)s")
    try:
        asyncio.run(supervise())
    except Refused as error:
        raise SystemExit(str(error)) from None
