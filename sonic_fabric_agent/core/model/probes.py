"""Probes: packets to a switch's own link address, which the neighbour's chip routes straight back."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

ALL = 1000  # as a loss, which is counted in thousandths


class Probing(StrEnum):
    """What probes say of a link."""

    CLEAN = "clean"
    LOSSY = "lossy"
    DROPS_LARGE = "drops-large-frames"
    UNPROBEABLE = "cannot-be-probed"


FAULTS = {Probing.LOSSY: "loses packets", Probing.DROPS_LARGE: "drops large frames"}


class ProbeTarget(NamedTuple):
    port: str
    mac: str  # the neighbour's
    source: str  # the loopback. An address on the link would draw an ICMP redirect
    address: str
    mtu: int


class Batch(NamedTuple):
    """Probes that are sent together."""

    target: ProbeTarget
    is_large: bool
    sent: int
    returned: int = 0


@dataclass(frozen=True, slots=True)
class LinkQuality:
    has_returned: bool = False  # any probe, since the port came up
    is_silent: bool = False  # none of the latest has
    loss: int = 0  # if it is scattered, which an interruption's is not
    drops_large: bool = False


def loss_text(loss: int) -> str:
    return f"{loss / 10:g}%" if loss < 20 else f"{round(loss / 10)}%"
