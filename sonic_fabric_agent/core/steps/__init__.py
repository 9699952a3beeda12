"""Deciding, as an ordered list of steps. Each returns a sentence on its result, or raises Waiting.

A step that waits does not stop the later ones, which use whatever is known or stored.
"""

from collections.abc import Callable

from . import addresses, identity, lease, peers
from .turn import Turn

STEPS: tuple[Callable[[Turn], str], ...] = (
    identity.identity,
    peers.ports,
    peers.peers,
    lease.layer,
    lease.lease,
    addresses.port_addresses,
)
