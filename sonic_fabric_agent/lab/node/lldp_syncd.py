"""Stand-in for lldp_syncd: polls lldpd, and rewrites APPL_DB as restlessly as the original does."""

import asyncio
import json
import re
from contextlib import suppress
from itertools import chain
from typing import Any

from .. import linux
from ..timing import Timing
from .database import APPL_DB, Row

CHASSIS_ID_SUBTYPES = {"ifalias": "2", "mac": "4", "ip": "5", "ifname": "6", "local": "7"}
PORT_ID_SUBTYPES = {"ifalias": "1", "mac": "3", "ip": "4", "ifname": "5", "local": "7"}
CAPABILITIES = {"Other": 0x80, "Repeater": 0x40, "Bridge": 0x20, "Router": 0x08}  # none for Wlan, Tel or Station
PORTS = re.compile(r"Ethernet(-BP)?\d+|eth0")
TIME_MARK = "lldp_rem_time_mark"

Write = tuple[str, ...]  # a Redis command


async def lldp_syncd(timing: Timing, news: asyncio.Event) -> None:
    # It compares with what it last saw, not with APPL_DB, so it neither repairs rows nor removes an earlier run's.
    seen: dict[str, Row] = {}
    async with APPL_DB.connect() as client:
        while True:
            news.clear()
            rows = neighbour_rows(await _show("neighbors"))
            local = _chassis(_one(await _show("chassis"), "local-chassis"), "lldp_loc_")
            pipeline = client.pipeline(transaction=False)
            pipeline.delete("LLDP_LOC_CHASSIS")
            for field, value in local.items():
                pipeline.hset("LLDP_LOC_CHASSIS", field, value)
            for write in writes(seen, rows):
                pipeline.execute_command(*write)
            await pipeline.execute()
            seen = rows
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), timing.lldp_poll)
                await asyncio.sleep(0.2)  # neighbours come in bursts


async def _show(what: str) -> Any:
    return json.loads(await linux.run("lldpcli", "-f", "json0", "show", what, "details"), strict=False)


async def watch_lldpd(news: asyncio.Event) -> None:
    process = await asyncio.create_subprocess_exec("lldpcli", "watch", "summary", stdout=asyncio.subprocess.PIPE)
    assert process.stdout
    try:
        while await process.stdout.read(1 << 16):
            news.set()
    finally:
        with suppress(ProcessLookupError):
            process.kill()


def writes(old: dict[str, Row], new: dict[str, Row]) -> list[Write]:
    """A change deletes and rewrites its row. So does a new time mark, if any port gained or lost its neighbour."""
    commands: list[Write] = [("DEL", f"LLDP_ENTRY_TABLE:{port}") for port in old if port not in new]
    for port, row in new.items():
        if row == old.get(port) or not PORTS.fullmatch(port):
            continue
        key = f"LLDP_ENTRY_TABLE:{port}"
        if old.keys() == new.keys() and old[port] | {TIME_MARK: row[TIME_MARK]} == row:
            commands.append(("HSET", key, TIME_MARK, row[TIME_MARK]))
        else:
            commands += [("DEL", key)] if port in old else []
            commands.append(("HSET", key, *chain.from_iterable(row.items())))
    return commands


def neighbour_rows(report: Any) -> dict[str, Row]:
    """One row a port. Of several neighbours, the last wins."""
    rows = {}
    for interface in _one(report, "lldp").get("interface", ()):
        port = _one(interface, "port")
        days, hours, minutes, seconds = map(int, re.findall(r"\d+", interface["age"]))
        rows[interface["name"]] = _chassis(interface, "lldp_rem_") | {
            "lldp_rem_port_id": _one(port, "id").get("value", ""),
            "lldp_rem_port_id_subtype": PORT_ID_SUBTYPES.get(_one(port, "id").get("type"), ""),
            "lldp_rem_port_desc": _one(port, "descr").get("value", ""),
            "lldp_rem_index": interface["rid"],
            TIME_MARK: str(((days * 24 + hours) * 60 + minutes) * 60 + seconds),
        }
    return rows


def _chassis(parent: Any, prefix: str) -> Row:
    chassis = _one(parent, "chassis")
    capabilities = chassis.get("capability", [])
    fields = {
        "chassis_id": _one(chassis, "id").get("value", ""),
        "chassis_id_subtype": CHASSIS_ID_SUBTYPES.get(_one(chassis, "id").get("type"), ""),
        "sys_name": _one(chassis, "name").get("value", ""),
        "sys_desc": _one(chassis, "descr").get("value", ""),
        "man_addr": ",".join(address["value"] for address in chassis.get("mgmt-ip", ())),
        "sys_cap_supported": _bits(capabilities) if capabilities else "",
        "sys_cap_enabled": _bits([one for one in capabilities if one["enabled"]]) if capabilities else "",
    }
    return {prefix + name: value for name, value in fields.items()}


def _bits(capabilities: list[Any]) -> str:
    bits = sum(CAPABILITIES.get(capability["type"], 0) for capability in capabilities)
    return f"{bits:02X} 00"


def _one(parent: Any, name: str) -> Any:
    """lldpcli's json0 wraps every element in a list."""
    return (parent.get(name) or [{}])[0]
