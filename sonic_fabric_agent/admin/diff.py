"""The rows that would change."""

from dataclasses import replace

from ..core.api.requests import Diff, GetDiff, RowChange
from ..core.model.config import LocalConfig
from ..core.model.errors import Refused
from ..core.model.local_state import Amendment
from ..core.model.reasons import ReasonCode
from .context import Context
from .operations import RunsOn, operation


@operation(RunsOn.NAMED)
def diff(request: GetDiff, context: Context) -> Diff:
    """On a held switch, also what its operator's consent would change."""
    config = context.cycle.local_config
    now, consented = row_changes(context, config), row_changes(context, replace(config, take_over=True))
    return Diff(consented.changes if now.conflicts else now.changes, now.conflicts)


def row_changes(context: Context, local_config: LocalConfig, *amendments: Amendment) -> Diff:
    """What the agent would write with these, found by running its steps on a copy."""
    if context.cache.refresh(context.now):
        context.agent.wake()
    config = context.cache.config
    if not config:
        raise Refused(ReasonCode.SONIC_BUSY(what=context.cycle.observed.busy).message)
    plan = context.reconciler.plan(context.agent.preview(local_config, amendments))
    changes = {}
    for write in plan.writes:
        row, actual = f"{write.table}|{write.key}", config[write.table].get(write.key)
        if write.fields is None:
            changes[row] = RowChange("remove", row, {})
        elif actual is None:
            changes[row] = RowChange("add", row, write.fields)
        else:
            changed = {name: value for name, value in write.fields.items() if actual.get(name) != value}
            if fields := changed | dict.fromkeys(write.unset, ""):
                changes[row] = RowChange("change", row, fields)
    return Diff(tuple(changes.values()), (*filter(None, [plan.conflict]), *plan.held_ports.values()))
