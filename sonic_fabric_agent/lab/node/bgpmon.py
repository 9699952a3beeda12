"""Stand-in for bgpmon: polls FRR, and keeps each session's state in STATE_DB."""

import asyncio
import json
from contextlib import closing

from .database import STATE_DB, Row
from .frr import SOCKETS


async def bgpmon(interval: float) -> None:
    # Straight to bgpd: starting vtysh for every poll would cost a large lab most of its processor time.
    reader, writer = await asyncio.open_unix_connection(SOCKETS / "bgpd.vty", limit=1 << 24)
    known: dict[str, Row] = {}
    with closing(writer):
        async with STATE_DB.connect() as client:
            for stale in await client.keys("NEIGH_STATE_TABLE|*"):
                await client.delete(stale)
            while True:
                await asyncio.sleep(interval)
                writer.write(b"show bgp summary json\0")
                answer = await reader.readuntil(b"\0\0\0")
                await reader.readexactly(1)  # the command's status
                sessions = _sessions(answer[:-3])
                pipeline = client.pipeline(transaction=False)
                for peer in known.keys() - sessions.keys():
                    pipeline.delete(f"NEIGH_STATE_TABLE|{peer}")
                for peer, row in sessions.items():
                    if row != known.get(peer):
                        pipeline.hset(f"NEIGH_STATE_TABLE|{peer}", mapping=row)
                await pipeline.execute()
                known = sessions


def _sessions(summary: bytes) -> dict[str, Row]:
    families = json.loads(summary) if summary.lstrip().startswith(b"{") else {}
    return {
        address: {"state": peer["state"], "peerType": "i-BGP" if peer["remoteAs"] == peer["localAs"] else "e-BGP"}
        for family in ("ipv4Unicast", "ipv6Unicast")
        for address, peer in families.get(family, {}).get("peers", {}).items()
    }
