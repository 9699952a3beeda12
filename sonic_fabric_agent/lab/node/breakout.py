"""Stand-in for `config interface breakout`. It allows any even split, as if platform.json listed them all."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from string import ascii_lowercase

from ...core.model.errors import BadInput, Refused
from ...core.model.text import natural, printable
from .database import CONFIG_DB, Row, read_table
from .ports import front_ports

TIMEOUT = 60  # as long as SONiC waits for its ASIC

Prepare = Callable[[list[str], list[str]], Awaitable[None]]  # is given the ports that have gone and those to come


def split(ports: dict[str, Row], parent: str, mode: str) -> tuple[list[str], dict[str, Row]]:
    """The ports that the cage has now, and the rows that replace them. A child is named after its first lane."""
    if parent not in ports or not re.fullmatch("Ethernet[0-9]+", parent):
        raise BadInput(f"There is no port {printable(parent)}. Give a name such as Ethernet8.")
    index = ports[parent].get("index", parent)
    cage = sorted((name for name, row in ports.items() if row.get("index", name) == index), key=natural)
    if cage[0] != parent:
        raise BadInput(f"{parent} is part of the cage of {cage[0]}. Name that port.")
    lanes = [lane for name in cage for lane in ports[name]["lanes"].split(",")]
    shape = re.fullmatch(r"([1-9][0-9]?)x([1-9][0-9]{0,3})G(\[[0-9G,]+\])?", mode)
    if not shape or len(lanes) % int(shape[1]):
        raise BadInput(f"'{printable(mode)}' is no mode for {len(lanes)} lanes. Write one such as 4x25G or 1x100G.")
    count, width = int(shape[1]), len(lanes) // int(shape[1])
    alias = ports[parent].get("alias", parent).removesuffix("a" if len(cage) > 1 else "")
    children = {
        f"Ethernet{int(parent.removeprefix('Ethernet')) + place * width}": {
            "lanes": ",".join(lanes[place * width :][:width]),
            "alias": alias + (ascii_lowercase[place] if count > 1 else ""),
            "index": index,
            "speed": f"{shape[2]}000",
            "subport": str(place + 1 if count > 1 else 0),
        }
        for place in range(count)
    }
    if taken := sorted((children.keys() & ports.keys()) - {*cage}, key=natural):
        raise Refused(f"{parent} cannot be split so, since {taken[0]} is the name of another port.")
    return cage, children


async def breakout(parent: str, mode: str, force: bool, prepare: Prepare) -> list[str]:
    """The cage's ports are shut and deleted. The new ones come with no admin_status, and nothing is saved."""
    old, new = split(await read_table(CONFIG_DB, "PORT"), parent, mode)
    in_way = [f"INTERFACE|{key}" for key in await read_table(CONFIG_DB, "INTERFACE") if key.partition("|")[0] in old]
    if in_way and not force:
        raise Refused(
            f"Dependencies exist: {', '.join(sorted(in_way))}. "
            "Release the port with `fabricctl port release`, or give -f to delete them."
        )
    async with CONFIG_DB.connect() as config:
        for port in old:
            await config.hset(f"PORT|{port}", "admin_status", "down")
        await config.delete(*sorted(in_way, reverse=True), *(f"PORT|{port}" for port in old))
        await _until_present(old, False)
        await prepare(old, list(new))
        for port, row in new.items():
            await config.hset(f"PORT|{port}", mapping=row)
        await config.hset(f"BREAKOUT_CFG|{parent}", "brkout_mode", mode)
        await _until_present(list(new), True)
    return list(new)


async def _until_present(ports: list[str], present: bool) -> None:
    try:
        async with asyncio.timeout(TIMEOUT):
            while front_ports() & {*ports} != ({*ports} if present else set()):
                await asyncio.sleep(0.02)
    except TimeoutError:
        raise Refused(f"The interfaces of {', '.join(ports)} did not follow CONFIG_DB. Is swss running?") from None
