"""Carrying a request to the switch that can act on it, so that any switch can be asked."""

from dataclasses import replace
from typing import Any

from ..core.api.requests import Command
from ..core.model.errors import NeedsLevel, Refused
from ..core.model.reasons import ReasonCode
from ..core.model.records import SwitchRecord
from .commands import carry_out
from .context import Context
from .operations import OPERATIONS, Operation, RunsOn, Task, run

ELECTION = 8.0


def perform(request: Any, context: Context, *, for_member: bool = False) -> Task[Any]:
    """`for_member` says that another switch asks, and that it is not removed."""
    operation = OPERATIONS[type(request)]
    try:
        switch = yield from _where(operation, request, context, for_member)
        if switch.boot == context.view.record.boot:
            return (yield from (carry_out if isinstance(request, Command) else run)(operation, request, context))
        context.require_member()
        if context.cycle.is_removed(switch.chassis_id) and operation.runs_on is not RunsOn.LEADER:
            raise Refused(f"{switch.name} was removed from the fabric, and takes no requests from it. Run this there.")
        return (
            yield from context.call(
                switch, replace(request, switch="") if operation.runs_on is RunsOn.NAMED else request
            )
        )
    except NeedsLevel as needs:
        old = context.views().below(needs.level)
        fix = f"Upgrade {old}, and then run" if old else "Run"
        raise Refused(f"That needs the fabric at level {needs.level}. {fix} `fabricctl upgrade finalize`.") from None


def _where(operation: Operation, request: Any, context: Context, for_member: bool) -> Task[SwitchRecord]:
    match operation.runs_on:
        case RunsOn.ASKED:
            return context.view.record
        case RunsOn.NAMED:
            return context.views().find(request.switch) if request.switch else context.view.record
        case RunsOn.LEADER:
            if not (operation.even_if_removed and for_member):
                context.require_member()
            return (yield from _leader(context, even_if_removed=operation.even_if_removed))
        case find:
            return find(request, context)


def _leader(context: Context, *, even_if_removed: bool) -> Task[SwitchRecord]:
    """An operator often asks just after a spine has died or been removed. An election is no reason to be refused."""

    def leader() -> SwitchRecord | None:
        found = context.view.leader
        return found if found and (even_if_removed or found.chassis_id not in context.ledger.removed) else None

    yield from context.wait(lambda: context.ledger and context.view.leader, ELECTION, ReasonCode.NO_QUORUM().message)
    name = context.view.leader and context.view.leader.name
    stuck = f"The allocator's leader {name} was removed, and no other switch has taken over. Admit a spine again."
    yield from context.wait(leader, ELECTION, stuck)
    found = leader()
    assert found
    return found
