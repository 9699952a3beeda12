"""Which BGP manager runs, and the way from one to the other.

The old manager would misread the new one's sessions, and open them unfiltered. So there are none from the moment that
the switch is told to change until BGP has restarted.
"""

from ..model.levels import supports_frrcfgd
from ..model.local_state import Conversion, LocalState
from ..model.reasons import ReasonCode
from ..model.settings import Settings
from ..model.types import Manager, updated
from ..topology.convergence import TRAFFIC_SHIFT
from .cycle import Cycle

SETTLING, SLOWEST_RETURN = 5.0, 90.0


def bgp_manager(cycle: Cycle) -> str:
    state, observed, config = cycle.local_state, cycle.observed, cycle.local_config
    running, phase = observed.bgp_manager, state.conversion
    cycle.manager, wanted = running, _wanted_manager(cycle)
    if observed.busy or observed.unsupported or config.paused or cycle.outdated:
        return f"BGP is configured through {running}."
    if state.lease is None or config.unconfigured:
        phase = None
    elif wanted is not running:
        # After a boot from an older saved configuration, there is nothing to drain.
        is_idle = phase is Conversion.RESTARTING or not any(map(cycle.working, cycle.ports))
        phase = Conversion.RESTARTING if is_idle or cycle.lasted("draining", TRAFFIC_SHIFT) else Conversion.DRAINING
        cycle.manager = wanted if phase is Conversion.RESTARTING else running
    elif running is not state.bgp_manager:  # by somebody else's hand, or a reload
        phase = Conversion.RESTARTING
    elif phase is Conversion.RESTARTING and observed.bgp_in_step is running:
        phase = Conversion.RETURNING if state.was_drained_to_convert else None
    elif phase is Conversion.DRAINING or (phase is Conversion.RETURNING and _is_back(cycle)):
        phase = None
    was_drained = phase is not None and (phase is Conversion.DRAINING or state.was_drained_to_convert)
    last = cycle.manager if state.lease else state.bgp_manager
    cycle.remember(conversion=phase, bgp_manager=last, was_drained_to_convert=was_drained)
    if cycle.ledger and state.lease and wanted is Manager.BGPCFGD:
        _warn(cycle, cycle.ledger.settings)
    return f"BGP is configured through {cycle.manager}."


def with_progress(stored: LocalState, unstored: LocalState) -> LocalState:
    """A boot can call for a conversion, which must take all its steps even on a disk that cannot be written."""
    names = "conversion", "bgp_manager", "was_drained_to_convert"
    return updated(stored, **{name: getattr(unstored, name) for name in names})


def can_bfd(cycle: Cycle) -> bool:
    """It stays through the drain of a conversion, since FRR resets a session when BFD is taken off it."""
    config, observed = cycle.local_config, cycle.observed
    is_staying = cycle.local_state.conversion is not Conversion.RESTARTING
    return cycle.manager is Manager.FRRCFGD and is_staying and not (config.unconfigured or observed.blocks_bfd)


def _warn(cycle: Cycle, settings: Settings) -> None:
    if settings.manager is not Manager.FRRCFGD:
        cycle.warnings += [ReasonCode.NO_BFD()] if settings.bfd else []
    elif not supports_frrcfgd(cycle.observed.sonic_version):
        cycle.warnings.append(ReasonCode.NOT_CONVERTED())


def _wanted_manager(cycle: Cycle) -> Manager:
    lease, observed = cycle.local_state.lease, cycle.observed
    wanted = lease.bgp_manager if lease else None
    is_possible = wanted is not Manager.FRRCFGD or supports_frrcfgd(observed.sonic_version)
    return wanted if wanted and is_possible else observed.bgp_manager


def _is_back(cycle: Cycle) -> bool:
    """Whether its uplinks work again. One that does not must not keep the others drained for good."""
    ports = (port for port in cycle.ports if port.observed.up and port.far_port and not port.far_port.drained)
    links = (port.link for port in ports if port.link and not (port.held or port.is_held_there))
    drained = cycle.drained_ports
    is_whole = not any(cycle.missing_sessions(link) for link in links if link.port not in drained)
    return cycle.lasted("returning", SLOWEST_RETURN) or (is_whole and cycle.lasted("sessions are back", SETTLING))
