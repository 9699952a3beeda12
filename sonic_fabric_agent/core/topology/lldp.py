"""What has been seen on each port since it came up, with LLDP's noise taken out.

SONiC deletes and rewrites LLDP rows all the time, and keeps one row where a port has several neighbours. So a missing
row means nothing, and another neighbour replaces the first only once it has stood for a while.
"""

from dataclasses import dataclass

from ..model.observation import Device, Lldp, Port

STEADY = 25.0  # more than two of SONiC's polls


@dataclass
class LldpHistory:
    up_since: float
    lldp: Lldp | None = None
    first: Lldp | None = None
    latest: Lldp | None = None
    latest_since: float = 0.0
    quiet_since: float | None = None  # since when its row has been missing or incomplete
    sonic: Lldp | None = None  # the last neighbour that may run an agent
    wrong_key: bool = False
    has_asked: bool = False  # for an address, by DHCP
    dhcp_client: str | None = None  # the MAC that last did

    def note(self, port: Port, now: float) -> None:
        if port.lldp is None:
            self.quiet_since = now if self.quiet_since is None else self.quiet_since
            return
        self.quiet_since, self.first = None, self.first or port.lldp
        if self.latest is None or self.latest.chassis_id != port.lldp.chassis_id:
            self.latest_since = now
        self.latest = port.lldp
        if self.lldp is None or self.lldp.chassis_id == port.lldp.chassis_id or now >= self.latest_since + STEADY:
            self.lldp = port.lldp
        if port.lldp.device is Device.SONIC:
            self.sonic = port.lldp


def update_histories(histories: dict[str, LldpHistory], ports: tuple[Port, ...], now: float) -> dict[str, LldpHistory]:
    """Sightings for the ports that are up. A port that went down may have a new cable, and starts afresh."""
    current = {}
    for port in ports:
        if port.up:
            current[port.name] = histories.get(port.name) or LldpHistory(now)
            current[port.name].note(port, now)
    return current
