"""The daemons that come in two kinds: the lab's stand-ins, and SONiC's originals."""

import asyncio
import os
import shutil
import signal
import sys
from pathlib import Path

from .. import linux
from ..sonic_root import BGPCFGD, BGPMON, CFGGEN, CONSTANTS, INTFMGRD, LUA_SCRIPTS, TEMPLATES, SonicRoot
from ..timing import Timing
from . import syslog
from .bgpcfgd import bgpcfgd
from .bgpmon import bgpmon
from .caclmgrd import caclmgrd
from .database import CONFIG_DB, read_table
from .filesystem import Additions
from .fpmsyncd import fpmsyncd
from .frr import start_frr, startup_commands
from .intfmgrd import intfmgrd
from .lldp_syncd import lldp_syncd, watch_lldpd
from .neighsyncd import neighsyncd
from .orchagent import orchagent, swssconfig
from .ports import Ports
from .staticroutebfd import staticroutebfd
from .systemd import Parts
from .vlanmgrd import vlanmgrd

FRR_TEMPLATES = ("zebra/zebra.conf.j2", "staticd/gen_staticd.conf.j2", "bgpd/gen_bgpd.conf.j2")

# intfmgrd runs /sbin/ip to make each loopback a dummy device, which not every kernel has.
IP_WITHOUT_DUMMIES = """#!/bin/sh
case "$*" in "link add "*" type dummy") set -- link add "$3" type bridge ;; esac
exec /bin/ip "$@"
"""


class StandIns:
    def __init__(self, timing: Timing) -> None:
        self._timing = timing

    async def caclmgrd(self, parts: Parts) -> None:
        parts.stand_in("caclmgrd", caclmgrd())

    async def orchagent(self, parts: Parts) -> None:
        """With all of swss but intfmgrd. Returns once the ports are there."""
        ports = Ports()
        parts.stand_in("orchagent", orchagent())
        parts.stand_in("neighsyncd", neighsyncd())
        parts.stand_in("portmgrd", ports.portmgrd())
        parts.stand_in("portsyncd", ports.portsyncd())
        await parts.until(lambda: ports.initialised)
        await swssconfig()
        parts.stand_in("vlanmgrd", vlanmgrd())

    async def intfmgrd(self, parts: Parts) -> None:
        parts.stand_in("intfmgrd", intfmgrd())

    async def bgp(self, parts: Parts) -> None:
        metadata = (await read_table(CONFIG_DB, "DEVICE_METADATA")).get("localhost", {})
        await start_frr(parts, startup_commands(metadata, await read_table(CONFIG_DB, "LOOPBACK_INTERFACE")))
        parts.stand_in("bgpcfgd", bgpcfgd())
        parts.stand_in("bgpmon", bgpmon(self._timing.bgp_poll))
        parts.stand_in("staticroutebfd", staticroutebfd())
        parts.stand_in("fpmsyncd", fpmsyncd())

    async def lldp_syncd(self, parts: Parts) -> None:
        news = asyncio.Event()
        parts.stand_in("lldp_syncd", lldp_syncd(self._timing, news))
        if self._timing.lldp_poll_on_change:
            parts.stand_in("lldpcli watch", watch_lldpd(news))


class Originals(StandIns):
    def __init__(self, root: SonicRoot) -> None:
        self._root = root.path
        syslog.listen()
        shutil.copy(self._root / CONSTANTS, Path("/", CONSTANTS))
        os.environ.update(root.python_environment())  # the agent inherits it too, and so uses swsscommon

    @staticmethod
    def additions(root: SonicRoot) -> Additions:
        """What they expect at fixed places."""
        return Additions(
            folders={folder: root.path / folder for folder in (TEMPLATES, LUA_SCRIPTS)},
            scripts={"usr/sbin/ip": IP_WITHOUT_DUMMIES},
            # bgpcfgd leaves a file in /tmp for every change. Those go with the node.
            hidden=("dev/log", "tmp/bgpcfgd"),
        )

    async def intfmgrd(self, parts: Parts) -> None:
        await parts.program("intfmgrd", str(self._root / INTFMGRD))

    async def bgp(self, parts: Parts) -> None:
        render = [sys.executable, str(self._root / CFGGEN), "-d", "-y", f"/{CONSTANTS}"]
        startup = await linux.run(*render, *(f"--template=/{TEMPLATES}/{name}" for name in FRR_TEMPLATES))
        await start_frr(parts, startup.splitlines())
        for name, program in (("bgpcfgd", BGPCFGD), ("bgpmon", BGPMON)):
            # They keep nothing, and a polite stop takes ten seconds.
            await parts.program(name, sys.executable, str(self._root / program), stop=signal.SIGKILL)
        parts.stand_in("staticroutebfd", staticroutebfd())
        parts.stand_in("fpmsyncd", fpmsyncd())

    async def lldp_syncd(self, parts: Parts) -> None:
        await parts.program("lldp_syncd", sys.executable, "-m", "lldp_syncd")
