"""The rows that would change."""

from dataclasses import replace

from ..core.api.requests import Diff, GetDiff, RowChange
from ..core.decision.cycle import Cycle
from ..core.decision.intent import desired_state
from ..core.model.errors import Refused
from ..core.model.reasons import ReasonCode
from ..sonic.reconcile import reconcile
from .context import Context
from .forwarding import on_switch


@on_switch
def diff(request: GetDiff, context: Context) -> Diff:
    """On a held switch, also what its operator's consent would change."""
    cycle = context.cycle
    now = row_changes(cycle, context)
    consented = row_changes(replace(cycle, local_config=replace(cycle.local_config, take_over=True)), context)
    return Diff(consented.changes if now.conflicts else now.changes, now.conflicts)


def row_changes(cycle: Cycle, context: Context) -> Diff:
    if context.cache.refresh(context.agent.relay.now):
        context.agent.wake()
    config = context.cache.config
    if not config:
        raise Refused(ReasonCode.SONIC_BUSY(what=cycle.observed.busy).message)
    plan = reconcile(desired_state(cycle), config, context.reconciler.state.ownership)
    changes = {}
    for write in plan.writes:
        row, actual = f"{write.table}|{write.key}", config[write.table].get(write.key)
        if write.fields is None:
            changes[row] = RowChange("remove", row, {})
        elif actual is None:
            changes[row] = RowChange("add", row, write.fields)
        elif fields := {name: value for name, value in write.fields.items() if actual.get(name) != value}:
            changes[row] = RowChange("change", row, fields)
        elif write.unset:
            changes[row] = RowChange("change", row, dict.fromkeys(write.unset, ""))
    return Diff(tuple(changes.values()), (*filter(None, [plan.conflict]), *plan.held_ports.values()))
