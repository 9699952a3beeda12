"""How often the stand-ins look, in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    lldp_send: int
    lldp_hold: int
    lldp_poll: float
    lldp_poll_on_change: bool  # also poll as soon as lldpd has news, which SONiC does not
    bgp_poll: float


TIMINGS = {
    "quick": Timing(lldp_send=2, lldp_hold=30, lldp_poll=10, lldp_poll_on_change=True, bgp_poll=0.5),
    "sonic": Timing(lldp_send=30, lldp_hold=120, lldp_poll=10, lldp_poll_on_change=False, bgp_poll=15),
}
