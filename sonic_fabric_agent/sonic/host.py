"""The switch's host, whether we are on it or in the extension's container."""

import json
import os
import socket
import subprocess
import uuid
from pathlib import Path

from ..core.model.text import printable
from .db.interface import Tables

SAVED_CONFIG = Path("/etc/sonic/config_db.json")
VERSION_FILE = Path("/etc/sonic/sonic_version.yml")
SYSTEM_BUS = "unix:path=/var/run/dbus/system_bus_socket"


def in_container() -> bool:
    return "FABRIC_AGENT_IN_CONTAINER" in os.environ  # the image sets it


def run_on_host(*command: str, timeout: float) -> str:
    """Returns what it printed, or raises OSError with the cause."""
    try:
        status, output = (_through_systemd if in_container() else _directly)(command, timeout)
    except (subprocess.TimeoutExpired, TimeoutError) as error:
        raise OSError(f"{command[0]} did not answer") from error
    if status:
        raise OSError(f"{command[0]}: {printable(output.strip(), 120)}")
    return output


def _directly(command: tuple[str, ...], timeout: float) -> tuple[int, str]:
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=timeout
    )
    return done.returncode, (done.returncode and done.stderr) or done.stdout


def _through_systemd(command: tuple[str, ...], timeout: float) -> tuple[int, str]:
    """As `systemd-run --pipe` does. SONiC's own D-Bus services can neither ask FRR nor reset bgp's start limit."""
    ours, theirs = socket.socketpair()
    with ours, ours.makefile(errors="replace") as printed:
        with theirs:
            _start_unit(["/bin/sh", "-c", '"$@" 2>&1; printf "\\n%d" $?', "sh", *command], theirs, timeout)
        ours.settimeout(timeout)
        output, _, status = printed.read().rpartition("\n")
    if not status.isdigit():  # it was killed
        raise TimeoutError
    return int(status), output


def _start_unit(command: list[str], output: socket.socket, timeout: float) -> None:
    from jeepney import DBusAddress, DBusErrorResponse, new_method_call
    from jeepney.io.blocking import open_dbus_connection
    from jeepney.wrappers import unwrap_msg

    systemd = DBusAddress("/org/freedesktop/systemd1", "org.freedesktop.systemd1", "org.freedesktop.systemd1.Manager")
    properties = [
        ("ExecStart", ("a(sasb)", [(command[0], command, False)])),
        ("StandardOutputFileDescriptor", ("h", output)),
        ("RuntimeMaxUSec", ("t", int(timeout * 1e6))),
        ("CollectMode", ("s", "inactive-or-failed")),
        ("LogLevelMax", ("i", 4)),  # or syslog would get two lines for each look at BGP
    ]
    unit = f"fabric-agent-run-{uuid.uuid4().hex}.service"
    call = new_method_call(systemd, "StartTransientUnit", "ssa(sv)a(sa(sv))", (unit, "fail", properties, []))
    try:
        with open_dbus_connection(SYSTEM_BUS, enable_fds=True, auth_timeout=timeout) as bus:
            unwrap_msg(bus.send_and_get_reply(call, timeout=timeout))
    except (DBusErrorResponse, OSError, ValueError) as error:
        raise OSError(f"the host's systemd cannot be asked through /var/run/dbus: {error}") from error


def sonic_version() -> str | None:
    """The running image's build, such as 202411.0-abcdef012."""
    import yaml  # slow to import, and `--check` has no need of it

    try:
        facts = yaml.load(VERSION_FILE.read_bytes(), yaml.BaseLoader)
        return printable(str(facts["build_version"]), 64)
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return None


def saved_config() -> Tables:
    """What SONiC loads at a boot or a reload. Nothing, if that cannot be read."""
    try:
        tables = json.loads(SAVED_CONFIG.read_bytes())
        return {table: {key: dict(row) for key, row in rows.items()} for table, rows in tables.items()}
    except (OSError, ValueError, AttributeError, TypeError):
        return {}
