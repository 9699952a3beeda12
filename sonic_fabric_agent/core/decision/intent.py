"""What to configure."""

from ..model.intent import DesiredState
from .cycle import Cycle


def desired_state(cycle: Cycle) -> DesiredState:
    """It follows from the stored memory and the ports alone, so a switch can restore itself with nobody's help."""
    if cycle.local_config.unconfigured:
        return DesiredState()
    local_state, excluded = cycle.local_state, cycle.excluded
    ports = {port.name: port for port in cycle.observed.ports if port.name not in excluded}
    return DesiredState(
        has_key=cycle.has_key,
        take_over=cycle.local_config.take_over,
        drained=cycle.local_config.drained,
        lease=local_state.lease,
        links=tuple(link for link in local_state.links if link.addresses and link.port in ports),
        link_local=tuple(name for name in local_state.link_local if name in ports),
        raise_ports=tuple(name for name, port in ports.items() if port.admin_up is None and cycle.has_key),
        shut_ports=frozenset(name for name, port in ports.items() if port.admin_up is False),
        excluded_ports=excluded,
    )
