"""A blank switch that is cabled in a dead one's place, before `replace` has said that it is its successor."""

from ..model.reasons import ReasonCode
from ..model.records import SwitchRecord
from ..model.site import Role
from ..model.site_rules import entries_of, rules_in_force
from .cycle import Cycle, PortContext


def holds_back(cycle: Cycle, port: PortContext, predecessors: list[SwitchRecord]) -> bool:
    """Whether the dead switch let no server in on this port. If so, neither does this one, and the port says why."""
    for old in predecessors:
        assert cycle.ledger
        rules = rules_in_force(entries_of(cycle.ledger.site, old.subject), old.edits, old.own_rules, (port.name,))
        if (role := rules[port.name].role if rules else None) in (Role.EXCLUDED, Role.EDGE, Role.FABRIC):
            cycle.flag(port, ReasonCode.AWAITING_REPLACE, held=True, old=old.name, port=port.name, role=role)
            return True
    return False


def predecessors_of(cycle: Cycle) -> list[SwitchRecord]:
    """The leased switches that are gone, and were last cabled to the very ports that this one is."""
    if cycle.ledger is None or any(rule.role for e in cycle.site.switches if not e.is_glob for rule in e.ports):
        return []
    streams = (neighbour.hello for port in cycle.ports for neighbour in port.streams)
    far_ends = {(hello.chassis_id, hello.port) for hello in streams}
    gone = (cycle.table.records.get(key) for key in cycle.ledger.leases.keys() - cycle.graph.boot_of.keys())
    return [old for old in gone if old and any(port.link and port.link.far_end in far_ends for port in old.listed)]
