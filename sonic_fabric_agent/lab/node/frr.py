"""FRR, started as SONiC's bgp container starts it. What is configured here stays until the next start."""

import shutil
import signal
from collections.abc import Iterable
from ipaddress import ip_interface
from pathlib import Path

from .. import linux
from ..kernel import Address
from .database import Row
from .systemd import Parts

DAEMONS = Path("/usr/lib/frr")
SOCKETS = Path("/run/frr")
# A chip changes a route in one step. Without this, zebra deletes an IPv6 route and adds it again, and the kernel,
# which forwards here, drops what comes in between.
_REPLACING = ("--v6-rr-semantics",)


async def start_frr(
    parts: Parts, startup: list[str], daemons: Path = DAEMONS, zebra: Iterable[str] = (), more: Iterable[str] = ()
) -> None:
    """`more` are daemons beside those that BGP needs."""
    shutil.rmtree(SOCKETS, ignore_errors=True)
    for folder in (SOCKETS, Path("/var/lib/frr")):
        folder.mkdir(exist_ok=True)
        shutil.chown(folder, "frr", "frr")
    Path("/etc/frr/vtysh.conf").write_text("service integrated-vtysh-config\n")
    Path("/etc/frr/frr.conf").touch()
    # FRR 9 and later configure static routes through mgmtd.
    for daemon in ("mgmtd", "zebra", "staticd", *more, "bgpd")[0 if (daemons / "mgmtd").exists() else 1 :]:
        await parts.program(
            "frr",
            *(str(daemons / daemon), "--vty_port=0", "--log=stdout", "--log-level=info"),
            *((*zebra, *_REPLACING * (daemons == DAEMONS)) if daemon == "zebra" else ()),
            stop=signal.SIGKILL if daemon == "bgpd" else signal.SIGTERM,
        )
        await parts.until((SOCKETS / f"{daemon}.vty").exists)
    await configure(startup)


async def configure(commands: list[str]) -> None:
    # From a file, vtysh goes on after a line that FRR rejects.
    await linux.attempt("vtysh", "-f", lines=commands, file="/run/lab/frr-commands")


async def running_config() -> str:
    return await linux.run("vtysh", "-c", "show running-config")


def loopback_addresses(keys: Iterable[str]) -> dict[int, Address]:
    """Loopback0's first address of each family."""
    addresses: dict[int, Address] = {}
    for key in keys:
        if key.startswith("Loopback0|") and (address := parse_address(key.removeprefix("Loopback0|"))):
            addresses.setdefault(address.version, address)
    return addresses


def parse_address(text: str) -> Address | None:
    try:
        return None if "%" in text else ip_interface(text)
    except ValueError:
        return None


def startup_commands(metadata: Row, loopback_keys: Iterable[str]) -> list[str]:
    loopbacks = loopback_addresses(sorted(loopback_keys))
    lengths = {4: 32, 6: 128 if metadata.get("bgp_adv_lo_prefix_as_128") == "true" else 64}
    networks = {version: ip_interface((ours.ip, lengths[version])).network for version, ours in loopbacks.items()}
    commands = ["no zebra nexthop kernel enable", "ip nht resolve-via-default", "ipv6 nht resolve-via-default"]
    for version, network in networks.items():
        commands.append(f"{'ip' if version == 4 else 'ipv6'} prefix-list PL_LoopbackV{version} permit {network}")
    if 6 in networks:
        commands.append(f"ipv6 route {networks[6]} Loopback0")  # bgpd announces only what has a route
    if metadata.get("bgp_asn", "none").lower() in ("none", "null"):
        return commands
    commands += [
        f"router bgp {metadata['bgp_asn']}",
        "bgp log-neighbor-changes",
        "bgp suppress-fib-pending",
        "no bgp default ipv4-unicast",
        "no bgp ebgp-requires-policy",
        "bgp bestpath as-path multipath-relax",
    ]
    if metadata.get("type") == "ToRRouter":
        options = ("restart-time 240", "", "preserve-fw-state", "select-defer-time 45")
        commands += [f"bgp graceful-restart {option}" for option in options]
    if router_id := metadata.get("bgp_router_id") or (4 in loopbacks and loopbacks[4].ip):
        commands.append(f"bgp router-id {router_id}")
    # SONiC also allows 514 paths. Debian's FRR rejects that, and by default allows as many as it can.
    for version, network in networks.items():
        commands += [f"address-family ipv{version}", f"network {network}", "exit-address-family"]
    return commands
