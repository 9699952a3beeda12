"""Stand-in for staticroutebfd. The lab has no BFD, so all that it does is raise at a route with no `nexthop`."""

import logging

from .database import CONFIG_DB, follow


async def staticroutebfd() -> None:
    async for changes in follow({"STATIC_ROUTE": CONFIG_DB}):
        for _, key, row in changes:
            try:
                if row is not None and not row.get("nexthop", "").strip():
                    raise TypeError(f"STATIC_ROUTE|{key} has no nexthop")
            except TypeError:
                logging.exception("Uncaught exception")  # the original is restarted, and `bgp` runs on
