"""Deciding, as an ordered list of steps. Each returns a sentence on its result, or raises Waiting.

A step that waits does not stop the later ones, which use whatever is known or stored.
"""

from collections.abc import Callable

from .addresses import port_addresses
from .identity import identity
from .lease import layer, lease
from .peers import peers, ports
from .turn import Turn

STEPS: tuple[Callable[[Turn], str], ...] = (identity, ports, peers, layer, lease, port_addresses)
