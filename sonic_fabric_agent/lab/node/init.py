"""A node's first process. The supervisor starts it in fresh namespaces.

It prints its pid, waits for the supervisor's word, boots, and prints `booted`. Any other line lists the ports it wants.
"""

import asyncio
import logging
import os
import socket
import sys
from pathlib import Path

from ...core.model.errors import Refused
from .. import linux
from ..control import NODE_SOCKET
from ..serving import serve
from ..sonic_root import SonicRoot
from ..timing import TIMINGS, Timing
from .daemons import StandIns
from .filesystem import Additions, enter_own_root, install_commands
from .originals import Originals
from .services import Server, Switch

# A new namespace inherits some of these from the machine, so none is left to chance.
EVERY_NODE = {
    f"net.{family}.conf.{interfaces}.{name}": value
    for family, name, value in (
        ("ipv4", "rp_filter", 0),
        ("ipv4", "promote_secondaries", 0),
        ("ipv6", "disable_ipv6", 0),
        ("ipv6", "accept_dad", 0),
        ("ipv6", "keep_addr_on_down", 1),
    )
    for interfaces in ("all", "default")
}
SWITCH = {
    "net.ipv4.conf.all.forwarding": 1,
    "net.ipv6.conf.all.forwarding": 1,
    "net.ipv4.conf.all.arp_announce": 1,
    "net.ipv4.conf.all.arp_ignore": 2,
    "net.ipv4.conf.all.arp_notify": 1,
    "net.ipv4.fib_multipath_use_neigh": 1,
}
SERVER = {
    "net.ipv4.conf.all.forwarding": 0,
    "net.ipv6.conf.all.forwarding": 0,
    "net.ipv4.conf.all.ignore_routes_with_linkdown": 1,
    "net.ipv6.conf.all.ignore_routes_with_linkdown": 1,
}


def main(disk: str, kind: str, hostname: str, timing: str) -> None:
    pid = os.readlink("/proc/self")  # while /proc is still the machine's
    sonic = SonicRoot.installed_on(Path(disk))
    enter_own_root(Path(disk), Originals.additions(sonic) if sonic else Additions())
    install_commands()
    socket.sethostname(hostname)
    linux.set_sysctls(EVERY_NODE | (SERVER if kind == "server" else SWITCH))
    if supervisor := os.fork():
        # Process 1 inherits every orphan. Reaping them beside asyncio would steal its children's exit statuses.
        while os.wait()[0] != supervisor:
            pass
        sys.exit(1)
    print(pid, flush=True)
    input()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(module)s: %(message)s")
    try:
        asyncio.new_event_loop().run_until_complete(_supervise(kind, TIMINGS[timing], sonic))
    except Refused as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)  # at once, since the supervisor quotes the last line, and tidying up would log more


async def _supervise(kind: str, timing: Timing, sonic: SonicRoot | None) -> None:
    await linux.run("ip", "link", "set", "lo", "up")
    daemons = Originals(timing, sonic) if sonic else StandIns(timing)
    node = Server(timing) if kind == "server" else Switch(timing, daemons)
    server = await serve(NODE_SOCKET, *node.handlers)
    await node.systemd.boot()
    print("booted", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
