"""Carrying a request to the switch that can act on it, so that any switch can be asked."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

from ..core.api.requests import Report
from ..core.model.errors import NeedsLevel, Refused
from ..core.model.reasons import ReasonCode
from ..core.model.records import SwitchRecord
from .context import Context
from .operations import OPERATIONS, Operation, Proposal, RunsOn, Task

ELECTION = 8.0


def perform(request: Any, context: Context) -> Task[Any]:
    operation = OPERATIONS[type(request)]
    run = {RunsOn.ASKED: _here, RunsOn.NAMED: _on_named_switch, RunsOn.LEADER: _on_leader}[operation.runs_on]
    try:
        return (yield from run(operation, request, context))
    except NeedsLevel as needs:
        old = context.views().below(needs.level)
        fix = f"Upgrade {old}, and then run" if old else "Run"
        raise Refused(f"That needs the fabric at level {needs.level}. {fix} `fabricctl upgrade finalize`.") from None


def _here(operation: Operation, request: Any, context: Context) -> Task[Any]:
    result = operation.handler(request, context)
    return (yield from result) if isinstance(result, Generator) else result


def _on_named_switch(operation: Operation, request: Any, context: Context) -> Task[Any]:
    record = context.views().find(request.switch) if request.switch else context.view.record
    if record.boot == context.view.record.boot:
        return (yield from _here(operation, request, context))
    return (yield from _call_by_any_path(record, replace(request, switch=""), context))


def _call_by_any_path(record: SwitchRecord, request: object, context: Context) -> Task[Any]:
    """A command may close the very port that its answer should leave by. Giving it again does no harm."""
    path = context.view.graph.path(record.boot)
    try:
        return (yield from context.call(record, request))
    except Refused:
        if context.view.graph.path(record.boot) == path:
            raise
    if record.boot not in context.view.graph:
        raise Refused(f"{record.name} went out of reach before it answered. It may have done what was asked.")
    return (yield from context.call(record, request))


def _on_leader(operation: Operation, request: Any, context: Context) -> Task[Any]:
    no_quorum = ReasonCode.NO_QUORUM().message
    # An operator often asks just after a spine has died. An election is no reason to be told to recover.
    yield from context.wait(lambda: context.ledger and context.view.leader, ELECTION, no_quorum)
    leader = context.view.leader
    assert leader
    if leader.boot != context.view.record.boot:
        return (yield from context.call(leader, request))
    yield from context.wait(lambda: context.view.may_propose, 3, no_quorum)
    ledger = context.ledger
    proposal: Proposal = operation.handler(request, context)
    if (entry := proposal.entry) and not request.dry_run:
        expected = ledger.hash_after(entry)
        context.agent.propose(entry)
        unsure = "The change was not committed in time, though it may be yet. Look before you try again."
        yield from context.wait(lambda: ledger.position.length > entry.index, 5, unsure)
        if (found := ledger.hash_at(entry.index + 1)) != expected:
            raise Refused(
                unsure if found is None else "Another change came first, and this one was not made. Try again."
            )
    return Report(tuple(proposal.lines))
