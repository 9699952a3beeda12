"""A record shows a path as back some seconds before BGP has brought its routes. No other path may go meanwhile."""

from math import inf

from ..model.records import SwitchRecord

TRAFFIC_SHIFT = 15.0  # FRR takes 5 s to apply a route map, and as long again for a default route
ROUTES_SPREAD = 3.0  # from a switch's announcing its routes until all others use them


class Convergence:
    def __init__(self) -> None:
        self._until = -inf
        self._untimed = 0.0  # the seconds that the latest records call for. They come with no clock

    def note(self, old: SwitchRecord, new: SwitchRecord) -> None:
        # After a short drain of a link, SONiC may never report that its sessions were down.
        if (old.drained and not new.drained) or any(port not in new.drained_ports for port in old.drained_ports):
            self._untimed = TRAFFIC_SHIFT
        elif new.fabric_sessions > old.fabric_sessions:
            self._untimed = max(self._untimed, ROUTES_SPREAD)

    def expected(self, now: float) -> float:
        """When every path that is back will carry traffic. Ask at each cycle, since that starts the clock."""
        if self._untimed:
            self._until, self._untimed = max(self._until, now + self._untimed), 0.0
        return self._until
