"""What operators have declared of this switch: the site, the edits that it lacks so far, and agent.toml."""

from ..model.ledger import Ledger
from ..model.local_state import LocalState, Suppose
from ..model.reasons import ReasonCode
from ..model.site import NO_SITE, Site, SwitchRule
from ..model.site_rules import (
    FACTORY_NAME,
    Subject,
    disagreements,
    glob_disputes,
    is_top_spine,
    name_in,
    narrowed,
    rules_in_force,
)
from ..model.text import some
from .cycle import Cycle


def declarations(cycle: Cycle) -> str:
    """It comes before any port is looked at, and a lease is never ahead of the site in the ledger."""
    ledger, state = cycle.ledger, cycle.local_state
    if ledger and cycle.owns_identity and not (cycle.outdated or _is_behind(ledger, state)):
        supposed = next((each.site for each in cycle.amendments if isinstance(each, Suppose)), None)
        _take_up(cycle, supposed or ledger.site, ledger)
        cycle.remember(edits=() if supposed else ledger.untaken(state.chassis_id, state.edits))
    state, ports = cycle.local_state, tuple(port.name for port in cycle.ports)
    entries = cycle.site.switches
    cycle.rules = rules_in_force(entries, state.edits, cycle.local_config.rules, ports)
    _warn(cycle, entries, ports)
    return f"Revision {cycle.site.revision} of the site and agent.toml declare {len(cycle.rules)} ports."


def _is_behind(ledger: Ledger, state: LocalState) -> bool:
    """As when the end of the ledger's file was lost. An older site would open ports that were excluded since."""
    return (
        state.site is not None
        and state.site_group == ledger.position.group
        and ledger.site.revision < state.site.revision
    )


def _take_up(cycle: Cycle, site: Site, ledger: Ledger) -> None:
    state, hostname = cycle.local_state, cycle.observed.hostname
    lease = ledger.leases.get(state.chassis_id)
    earlier = state.known_as or (lease.name if lease and hostname == FACTORY_NAME else None)
    switch = Subject(state.chassis_id, hostname, earlier)
    name = name_in(site, switch)
    if site is NO_SITE:
        cycle.remember(site=None, site_group=None, known_as=None if name == hostname else name)
    else:
        cycle.remember(site=narrowed(site, switch), site_group=ledger.position.group, known_as=name)


def _warn(cycle: Cycle, entries: tuple[SwitchRule, ...], ports: tuple[str, ...]) -> None:
    config = cycle.local_config
    theirs = rules_in_force(entries, cycle.local_state.edits, (), ports) if config.rules else {}
    differing = [port for port, rule in theirs.items() if disagreements(rule, cycle.rules[port])]
    differing += ["top_spine"] if is_top_spine(entries) not in (None, cycle.top_spine) else []
    if differing:
        cycle.warnings.append(ReasonCode.SITE_DIFFERS(names=some(differing)))
    if sum(entry.is_glob for entry in entries) > 1:
        disputes = ((port, *dispute) for port in ports for dispute in glob_disputes(entries, port))
        if found := next(disputes, None):
            port, one, other, field = found
            cycle.warnings.append(ReasonCode.GLOBS_DISAGREE(one=one.name, other=other.name, field=field, port=port))
