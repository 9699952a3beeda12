"""Which links are probed, and what their probes amount to."""

from collections.abc import Iterator

from ..model.prefixes import host
from ..model.probes import ALL, ProbeTarget, Probing, loss_text
from ..model.reasons import ReasonCode
from ..model.records import Link, Reason
from ..model.types import DEFAULT_MTU
from .cycle import Cycle, PortContext

# Longer than a dead link's sessions may seem to be up, by the hold time and SONiC's poll of them.
TOTAL_LOSS = 30.0


def probes(cycle: Cycle) -> str:
    for port in cycle.ports:
        if (quality := cycle.observed.links.get(port.name)) is None or not (port.link and port.observed.up):
            continue
        # With no sign of life, silence is only that of a neighbour which is starting.
        is_alive = cycle.working(port) and not cycle.missing_sessions(port.link)
        is_alive |= port.far_port is not None and (port.far_port.drained or port.name in cycle.drained_ports)
        if not port.link.was_probed:
            port.probing = Probing.UNPROBEABLE if quality.is_silent and is_alive else None
        elif quality.is_silent and is_alive and port.far and cycle.lasted(("no probes", port.name), TOTAL_LOSS):
            port.probing, port.loss = Probing.LOSSY, ALL
        elif quality.loss:
            port.probing, port.loss = Probing.LOSSY, quality.loss
        else:
            port.probing = Probing.DROPS_LARGE if quality.drops_large else Probing.CLEAN
    found = [port.probing for port in cycle.ports if port.probing]
    counts = ", ".join(f"{found.count(each)} {each}" for each in Probing if each in found)
    return f"Links between switches: {counts}." if found else "No link has been probed."


def probe_targets(cycle: Cycle) -> Iterator[ProbeTarget]:
    lease = cycle.local_state.lease
    if lease is None or cycle.local_config.unconfigured or cycle.observed.unsupported:
        return
    for port in (port for port in cycle.ports if port.observed.up):
        if (link := port.link) and link.to_switch and link.address_v4:
            # A drained link may have no neighbour entry. SONiC gives every router interface the switch's own MAC.
            mac = port.observed.neighbour_mac or str(link.peer.chassis_id)
            yield ProbeTarget(port.name, mac, lease.loopback_v4, host(link.address_v4), _mtu(cycle, port, link))


def probe_trouble(cycle: Cycle, port: PortContext, link: Link) -> Reason | None:
    if port.probing is Probing.LOSSY:
        return cycle.why(port, ReasonCode.LINK_LOSSY, loss=loss_text(port.loss))
    if port.probing is Probing.DROPS_LARGE:
        return cycle.why(port, ReasonCode.LARGE_FRAMES_DROPPED, mtu=_mtu(cycle, port, link))
    return None


def _mtu(cycle: Cycle, port: PortContext, link: Link) -> int:
    """The lesser end's. That they differ is a cabling fault of its own."""
    far_port = cycle.last_heard(link)
    return min(port.observed.mtu or DEFAULT_MTU, (far_port.mtu or DEFAULT_MTU) if far_port else DEFAULT_MTU)
