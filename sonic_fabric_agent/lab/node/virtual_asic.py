"""orchagent and syncd on the virtual SAI, wired as in sonic-vs.

The SAI makes each port as a tap, and copies frames between that and the veth of the same name with a `v` in front.
"""

import signal
import socket
from pathlib import Path

from .. import linux
from ..sonic_root import VETH_PREFIX, SonicRoot
from .database import CONFIG_DB, read_table
from .ports import fit, front_ports
from .systemd import Parts

PROFILE, LANE_MAP = Path("/run/lab/sai.profile"), Path("/run/lab/lanemap.ini")
SETTINGS = {
    "SAI_VS_SWITCH_TYPE": "SAI_VS_SWITCH_TYPE_BCM56850",
    "SAI_VS_HOSTIF_USE_TAP_DEVICE": "true",
    "SAI_VS_INTERFACE_LANE_MAP_FILE": LANE_MAP,
}
# A lane that is in the map is tied to one veth for good, which rules breakouts out. So the map has only a lane that no
# port uses. orchagent removes its port, and makes those of CONFIG_DB.
UNUSED_LANE = "lo:9999\n"


async def start(parts: Parts, root: SonicRoot) -> None:
    """Returns once the ports are there."""
    ports = set(await read_table(CONFIG_DB, "PORT"))
    mac = (await read_table(CONFIG_DB, "DEVICE_METADATA"))["localhost"]["mac"]
    await wire(ports)
    LANE_MAP.write_text(UNUSED_LANE)
    PROFILE.write_text("".join(f"{name}={value}\n" for name, value in SETTINGS.items()))
    await parts.program("syncd", root.program("syncd"), "-s", "-p", str(PROFILE), stop=signal.SIGKILL)
    await parts.program("portsyncd", root.program("portsyncd"))
    await parts.program("orchagent", root.program("orchagent"), "-d", "/var/log", "-b", "8192", "-s", "-m", mac)
    await parts.program("portmgrd", root.program("portmgrd"))
    await parts.until(lambda: front_ports() >= ports)
    parts.stand_in("driver", _pass_on_carriers())


def wired() -> set[str]:
    return front_ports(VETH_PREFIX)


async def wire(ports: set[str]) -> None:
    """Gives just these ports a veth, lowered and mute. The SAI fails to make a port that has none."""
    lowered = ports - wired() if front_ports() else ports
    await fit(ports, VETH_PREFIX)
    linux.set_sysctls({f"net.ipv6.conf.{VETH_PREFIX}{port}.disable_ipv6": 1 for port in lowered})
    await linux.run(*linux.IP_BATCH, lines=[f"link set dev {VETH_PREFIX}{port} down arp off" for port in lowered])


async def _pass_on_carriers() -> None:
    """A chip's driver tells the kernel when a port loses its signal. The virtual SAI leaves its taps up."""
    told: dict[tuple[int, str], bool] = {}
    with linux.netlink(linux.LINKS) as listener:
        async for _ in linux.changes(listener):
            now = {tap: _has_signal(tap[1]) for tap in socket.if_nameindex() if tap[1].startswith("Ethernet")}
            news = now.items() - told.items()
            commands = [f"link set dev {port} carrier {'on' if lit else 'off'}" for (_, port), lit in news]
            await linux.attempt(*linux.IP_BATCH, lines=commands)
            told = now


def _has_signal(port: str) -> bool:
    try:
        return Path("/sys/class/net", VETH_PREFIX + port, "operstate").read_text() == "up\n"
    except OSError:
        return False
