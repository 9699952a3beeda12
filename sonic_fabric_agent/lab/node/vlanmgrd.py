"""Stand-in for vlanmgrd: a VLAN's members join a bridge, and leave it a little late."""

import asyncio
import socket

from .. import linux
from .database import APPL_DB, CONFIG_DB, STATE_DB, follow
from .producers import produce

BRIDGE = "Bridge"
LAG = 0.5


async def vlanmgrd() -> None:
    members: set[str] = set()
    async with APPL_DB.connect() as appl, STATE_DB.connect() as state:
        async for changes in follow({"VLAN_MEMBER": CONFIG_DB}):
            if any(row is None for _, _, row in changes):
                await asyncio.sleep(LAG)
            rows = {key: row for _, key, row in changes}
            before = _ports(members)
            members = {key for key in members | rows.keys() if rows.get(key, {}) is not None}
            await linux.attempt(*linux.IP_BATCH, lines=_commands(before, _ports(members)))
            await produce(appl, "VLAN_MEMBER_TABLE", ((key.replace("|", ":"), row) for key, row in rows.items()))
            for key in rows:
                name = f"VLAN_MEMBER_TABLE|{key}"
                await (state.hset(name, "state", "ok") if key in members else state.delete(name))


def _ports(members: set[str]) -> set[str]:
    return {key.partition("|")[2] for key in members}


def _commands(before: set[str], after: set[str]) -> list[str]:
    commands = [f"link set dev {port} nomaster" for port in before - after]
    if after and BRIDGE not in (name for _, name in socket.if_nameindex()):
        commands.append(f"link add name {BRIDGE} up type bridge")
    for port in after - before:
        # Isolated, since the storm in a loop of such switches would take all the machine's processors.
        commands += [f"link set dev {port} master {BRIDGE}", f"link set dev {port} type bridge_slave isolated on"]
    return commands
