"""The rows that would change."""

from dataclasses import replace

from ...core.errors import Refused
from ...core.reasons import Why
from ...core.requests import Diff, GetDiff, RowChange
from ...core.steps.ready import intent
from ...core.steps.turn import Turn
from ...sonic.reconcile import reconcile
from .context import Context
from .routing import on_switch


@on_switch
def diff(request: GetDiff, context: Context) -> Diff:
    """On a held switch, also what its operator's consent would change."""
    turn = context.turn
    now = row_changes(turn, context)
    consented = row_changes(replace(turn, local=replace(turn.local, take_over=True)), context)
    return Diff(consented.changes if now.conflicts else now.changes, now.conflicts)


def row_changes(turn: Turn, context: Context) -> Diff:
    if context.mirror.refresh(context.agent.relay.now):
        context.agent.wake()
    config = context.mirror.config
    if not config:
        raise Refused(Why.SONIC_BUSY(what=turn.seen.busy).message)
    plan = reconcile(intent(turn), config, context.applier.state.ownership)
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
