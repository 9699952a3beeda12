"""A record shows a path as back some seconds before BGP has brought its routes. No other path may go meanwhile."""

from math import inf

from ..model.records import SwitchRecord

TRAFFIC_SHIFT = 15.0  # FRR takes 5 s to apply a route map, and as long again for a default route
ROUTES_SPREAD = 3.0  # from a switch's announcing its routes until all others use them


class Convergence:
    def __init__(self) -> None:
        self.expected = -inf  # when every path that is back will carry traffic

    def note(self, old: SwitchRecord, new: SwitchRecord, now: float) -> None:
        # After a short drain of a link, SONiC may never report that its sessions were down.
        if (old.drained and not new.drained) or any(port not in new.drained_ports for port in old.drained_ports):
            self.expected = now + TRAFFIC_SHIFT
        elif new.fabric_sessions > old.fabric_sessions:
            self.expected = max(self.expected, now + ROUTES_SPREAD)
