"""Deciding, as an ordered list of steps. Each returns a sentence on its result, or raises Waiting.

A step that waits does not stop the later ones, which use whatever is known or stored.
"""

from collections.abc import Callable

from . import addresses, attempts, conversion, declared, identity, in_use, lease, links, policies, probing
from .cycle import Cycle

STEPS: tuple[Callable[[Cycle], str], ...] = (
    identity.identity,
    declared.declarations,
    links.ports,
    attempts.port_settings,
    links.peers,
    lease.layer,
    lease.lease,
    conversion.bgp_manager,
    addresses.port_addresses,
    probing.probes,
    policies.policies,
    in_use.other_addresses,
)
