"""Which declared values go into the ports' rows.

A value is written only if the switch reports it as supported, and one that takes a link down only in the port's turn.
It is stored first, with the run of swss that gets it. If that run ends before the chip has taken the value, it is
taken back for good.
"""

from dataclasses import replace

from ..api.between_agents import Unsupported
from ..model.port_settings import FLAPPING, Attempt, Outcome, declared_fields
from ..model.reasons import ReasonCode
from ..model.records import Reason
from ..model.site import Turn
from ..model.text import some
from .cycle import Cycle, PortContext

PROBATION = 90.0  # orchagent waits up to a minute for a dump before it aborts
USUAL = 10.0  # for this long, a value that the chip has not taken yet counts as not applied
_REPORTED = "speed", "fec"  # the fields for which a chip lists its values


def port_settings(cycle: Cycle) -> str:
    stored = {(each.port, each.lanes, each.field): each for each in cycle.local_state.attempts}
    if cycle.outdated or not cycle.ports:
        return "The ports' settings stay as they are."
    attempts = []
    excluded = cycle.excluded if cycle.rules else frozenset()
    for port in (port for port in cycle.ports if port.name in cycle.rules and port.name not in excluded):
        for field, value in declared_fields(cycle.rules[port.name]).items():
            old = stored.get((port.name, port.observed.lanes, field))
            attempt = _judged(cycle, port, old) if old else None
            if attempt is None or attempt.value != value:
                if not _is_supported(port, field, value):
                    cycle.unsupported.append(
                        Unsupported(port.name, field, value, port.observed.supported.get(field, ()))
                    )
                else:
                    attempt = _begun(cycle, port, field, value, attempt) or attempt
                    cycle.has_settings_due |= port.observed.settings.get(field) != value
            attempts += [attempt] if attempt else []
    cycle.remember(attempts=tuple(attempts))
    cycle.warnings += _warnings(attempts, cycle.unsupported, [port.name for port in cycle.ports if port.wants_turn])
    return f"{len(attempts)} declared values of ports are written."


def _is_supported(port: PortContext, field: str, value: str) -> bool:
    observed = port.observed
    return field not in _REPORTED or value in (observed.settings.get(field), *observed.supported.get(field, ()))


def _begun(cycle: Cycle, port: PortContext, field: str, value: str, old: Attempt | None) -> Attempt | None:
    """None if it has to wait."""
    actual = port.observed.settings.get(field)
    if actual == value:
        return Attempt(port.name, port.observed.lanes, field, value, actual, Outcome.ACCEPTED)
    if not cycle.is_preview:
        if cycle.local_config.paused or cycle.local_config.unconfigured or cycle.observed.busy or not cycle.has_key:
            return None
        if field in FLAPPING and _carries_traffic(cycle, port) and not _has_turn(cycle, port):
            port.wants_turn = True
            return None
        cycle.watches_swss = True
        if not cycle.swss_run:
            return None
    # What is put back after a crash must be a value that swss has run with.
    previous = old.previous if old and old.outcome is not Outcome.ACCEPTED else actual
    run = cycle.swss_run
    return Attempt(port.name, port.observed.lanes, field, value, previous, Outcome.UNKNOWN, run)


def _carries_traffic(cycle: Cycle, port: PortContext) -> bool:
    return port.observed.up and any(link.port == port.name and link.is_routed for link in cycle.local_state.links)


def _has_turn(cycle: Cycle, port: PortContext) -> bool:
    return cycle.ledger is not None and Turn(cycle.local_state.chassis_id, port.name) in cycle.ledger.turns


def _judged(cycle: Cycle, port: PortContext, attempt: Attempt) -> Attempt:
    if attempt.outcome is not Outcome.UNKNOWN:
        return attempt
    cycle.watches_swss = True
    swss, is_late = cycle.observed.swss, cycle.lasted(attempt, PROBATION)
    if swss and swss.run != attempt.swss_run:
        return replace(attempt, outcome=Outcome.CRASHED)
    is_taken = (
        swss and cycle.observed.is_synchronous and (attempt.port, attempt.field, attempt.value) in swss.programmed
    )
    has_new_carrier = (
        port.history and port.history.up_since > cycle.timers[attempt]
    )  # only a living orchagent tells that
    if swss and (is_taken or has_new_carrier or is_late):
        return replace(attempt, outcome=Outcome.ACCEPTED, swss_run="")
    cycle.has_settings_due |= not cycle.lasted(attempt, USUAL)
    return attempt


def _warnings(attempts: list[Attempt], unsupported: list[Unsupported], waiting: list[str]) -> list[Reason]:
    """One for each value, however many ports have it."""
    refused: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for one in unsupported:
        refused.setdefault((f"{one.field} {one.value}", one.supported), []).append(one.port)
    crashed: dict[str, list[str]] = {}
    for each in (each for each in attempts if each.outcome is Outcome.CRASHED):
        crashed.setdefault(f"{each.field} {each.value}", []).append(each.port)
    return [
        *(
            ReasonCode.PORT_SETTING_UNSUPPORTED(
                setting=setting, ports=some(ports), supported=f"only {', '.join(values)}" if values else "no values"
            )
            for (setting, values), ports in refused.items()
        ),
        *(ReasonCode.PORT_SETTING_FAILED(setting=setting, ports=some(ports)) for setting, ports in crashed.items()),
        *([ReasonCode.PORTS_ROLLING(ports=some(waiting))] if waiting else []),
    ]
