"""lldpd, and a stand-in for lldpmgrd, which tells it each port's alias and description."""

import socket
from pathlib import Path

from .. import linux
from ..timing import Timing
from .database import APPL_DB, CONFIG_DB, follow
from .systemd import Parts

SOCKET = "/run/lldpd.socket"


async def start_lldpd(parts: Parts, timing: Timing, description: str, *options: str, paused: bool = False) -> None:
    settings = [
        f"configure system hostname {_quoted(socket.gethostname())}",
        f"configure lldp tx-interval {timing.lldp_send}",
        f"configure lldp tx-hold {timing.lldp_hold // timing.lldp_send}",
    ]
    Path(SOCKET).unlink(missing_ok=True)
    # With no lldpcli of its own to run, lldpd stays paused until it is configured here.
    await parts.program("lldpd", "lldpd", "-d", "-L", "/bin/true", "-S", description, *options)
    await parts.until(Path(SOCKET).exists)
    await _configure(settings if paused else [*settings, "resume"])


async def lldpmgrd() -> None:
    """A port is configured only once it is up, so a new neighbour may first hear a MAC as the port id."""
    told: dict[str, str] = {}
    resume = ["resume"]
    async for changes in follow({"DEVICE_METADATA": CONFIG_DB, "PORT_TABLE": APPL_DB}):
        wanted = {}
        for table, key, row in changes:
            if table == "DEVICE_METADATA" and row and "hostname" in row:
                wanted[table] = f"configure system hostname {_quoted(row['hostname'])}"
            elif table == "PORT_TABLE" and row is None:
                told.pop(key, None)  # a port that comes back is a new interface
            elif table == "PORT_TABLE" and row and row.get("oper_status") == "up":
                wanted[key] = (
                    f"configure ports {_quoted(key)} lldp portidsubtype local {_quoted(row.get('alias') or key)}"
                )
                if row.get("description"):
                    wanted[key] += f" description {_quoted(row['description'])}"
        await _configure([line for key, line in wanted.items() if told.get(key) != line] + resume)
        told |= wanted
        resume = []


async def _configure(commands: list[str]) -> None:
    await linux.attempt("lldpcli", "-c", lines=commands, file="/run/lab/lldp-commands")


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
