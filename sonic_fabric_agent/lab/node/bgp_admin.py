"""Stand-in for `config bgp shutdown` and `config bgp startup`."""

from ...core.model.errors import BadInput
from ...core.model.text import printable
from .database import CONFIG_DB, read_table


async def set_bgp_status(status: str, neighbour: str | None) -> None:
    """The neighbour is an address, or a name that stands for all its sessions. None is every neighbour."""
    rows = await read_table(CONFIG_DB, "BGP_NEIGHBOR")
    keys = [key for key, row in rows.items() if neighbour is None or neighbour in (key, row.get("name"))]
    if neighbour is not None and not keys:
        raise BadInput(f"Could not locate neighbor '{printable(neighbour)}'")
    async with CONFIG_DB.connect() as client:
        for key in keys:
            await client.hset(f"BGP_NEIGHBOR|{key}", "admin_status", status)
