"""The rows that would change."""

from collections.abc import Iterator
from dataclasses import replace

from ..core.api.requests import Diff, GetDiff, RowChange
from ..core.model.config import LocalConfig
from ..core.model.errors import Refused
from ..core.model.local_state import Amendment
from ..core.model.reasons import ReasonCode
from ..sonic.db.interface import Row, Tables
from ..sonic.ownership import actual_row
from ..sonic.reconcile import Plan
from ..sonic.rows import RowId, wrong_fields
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
    conflicts = *filter(None, [plan.conflict]), *plan.held_ports.values()
    return Diff(tuple(_net_changes(plan, config)), conflicts)


def _net_changes(plan: Plan, config: Tables) -> Iterator[RowChange]:
    """A row may be deleted only to be put back, for a daemon that follows no change."""
    after: dict[RowId, Row | None] = {}
    for write in plan.writes:
        row = write.table, write.key
        if write.fields is None:
            after[row] = plan.kept[row].fields if row in plan.kept else None
        else:
            fields = {**(after.get(row, actual_row(config, row)) or {}), **write.fields}
            after[row] = {name: value for name, value in fields.items() if name not in write.unset}
    for row, new in after.items():
        name, old = "|".join(row), actual_row(config, row)
        if old == new:
            continue
        if old is None or new is None:
            yield RowChange("remove" if new is None else "add", name, new or {})
        else:
            yield RowChange("change", name, wrong_fields(new, old) | {field: "" for field in old if field not in new})
