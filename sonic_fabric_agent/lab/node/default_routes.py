"""Stand-in for orchagent's word on the default routes, which it keeps in STATE_DB. Here the kernel is the ASIC."""

import asyncio
from pathlib import Path

from .database import STATE_DB


async def default_routes(interval: float) -> None:
    known: dict[str, bool] = {}
    async with STATE_DB.connect() as client:
        while True:
            for route, present in _in_kernel().items():
                if known.get(route) != present:
                    await client.hset(f"ROUTE_TABLE|{route}", "state", "ok" if present else "na")
                    known[route] = present
            await asyncio.sleep(interval)


def _in_kernel() -> dict[str, bool]:
    v4, v6 = (
        [line.split() for line in Path("/proc/net", name).read_text().splitlines()] for name in ("route", "ipv6_route")
    )
    return {
        "0.0.0.0/0": any(row[0].startswith("Ethernet") and row[1] == row[7] == "00000000" for row in v4),
        "::/0": any(row[-1].startswith("Ethernet") and row[1] == "00" for row in v6),
    }
