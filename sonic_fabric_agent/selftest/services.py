"""Checks of the firewall, and of whether SONiC's programs have stayed up."""

import re
import time
from collections.abc import Iterator
from datetime import timedelta

from ..sonic.firewall import obstacle_in
from ..sonic.host import run_on_host
from ..sonic.kernel import HostKernel
from .results import NotApplicable

TIMEOUT = 8
LATE_START = timedelta(minutes=3)  # supervisord starts a container's programs one after another


def firewall() -> Iterator[str]:
    if obstacle := obstacle_in(HostKernel().ip6tables("-S", "INPUT")):
        yield f"`{obstacle}` comes before any rule that accepts it"


def units() -> Iterator[str]:
    """NRestarts leaves out the restarts that were asked for, such as the agent's own of bgp."""
    for unit in ("swss", "bgp", "caclmgrd"):
        shown = run_on_host("systemctl", "show", unit, timeout=TIMEOUT)
        facts = dict(line.split("=", 1) for line in shown.splitlines() if "=" in line)
        if facts["ActiveState"] != "active":
            yield f"{unit} is {facts['ActiveState']}"
        elif count := int(facts["NRestarts"]):
            yield f"{unit} has failed and been restarted {count} times"


def programs() -> Iterator[str]:
    """supervisord restarts one that is not critical, and systemd never knows."""
    if not _shell("ls /var/run/docker.sock 2>/dev/null"):
        raise NotApplicable("SONiC's programs do not run in Docker here.")
    for container in ("swss", "bgp"):
        # Its exit status is not 0 as soon as any program has ended, which the start-up scripts all have.
        yield from restarted(container, _shell(f"docker exec {container} supervisorctl status 2>&1"))


def restarted(container: str, status: str) -> Iterator[str]:
    running = re.findall(r"(?m)^(\S+) +RUNNING +pid \d+, uptime (?:(\d+) days?, )?(\d+):(\d+):(\d+)", status)
    ages = {
        name: timedelta(days=int(days or 0), hours=int(hours), minutes=int(minutes), seconds=int(seconds))
        for name, days, hours, minutes, seconds in running
    }
    if not ages:
        raise OSError(f"{container} lists no running program: {status.strip()}")
    for name, state in re.findall(r"(?m)^(\S+) +(BACKOFF|FATAL|STARTING)\b", status):
        yield f"{name} in {container} is {state.lower()}"
    yield from (f"{name} in {container} has restarted" for name in ages if ages[name] + LATE_START < max(ages.values()))


def cores() -> Iterator[str]:
    if not _shell("ls -d /var/core 2>/dev/null"):
        raise NotApplicable("There is no /var/core.")
    since_boot = f"@{int(time.time() - time.clock_gettime(time.CLOCK_BOOTTIME))}"
    found = run_on_host("find", "/var/core", "-type", "f", "-newermt", since_boot, timeout=TIMEOUT)
    return (f"{path} is new since boot" for path in sorted(found.splitlines()))


def _shell(line: str) -> str:
    """Whatever its exit status."""
    return run_on_host("sh", "-c", f"{line}; exit 0", timeout=TIMEOUT)
