"""Deciding, as an ordered list of steps. Each returns a sentence on its result, or raises Waiting.

A step that waits does not stop the later ones, which use whatever is known or stored.
"""

from collections.abc import Callable

from . import addresses, identity, in_use, lease, links
from .cycle import Cycle

STEPS: tuple[Callable[[Cycle], str], ...] = (
    identity.identity,
    links.ports,
    links.peers,
    lease.layer,
    lease.lease,
    addresses.port_addresses,
    in_use.other_addresses,
)
