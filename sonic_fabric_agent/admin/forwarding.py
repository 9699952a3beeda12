"""Decorators that carry a request to the switch that can act on it, so that any switch can be asked."""

from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Any

from ..core.api.requests import Report, Request, Result
from ..core.gossip.relay import Task
from ..core.model.errors import Refused
from ..core.model.ledger import LedgerEntry
from ..core.model.reasons import ReasonCode
from ..core.model.records import SwitchRecord
from .context import Context
from .status import ViewBuilder

Operation = Callable[[Any, Context], Any]

ELECTION = 8.0


def run(operation: Operation, request: object, context: Context) -> Task[Any]:
    result = operation(request, context)
    return (yield from result) if isinstance(result, Generator) else result


def on_switch(operation: Operation) -> Operation:
    """Run it on the switch that the request names. That takes no quorum."""

    def routed(request: Any, context: Context) -> Task[Any]:
        agent = context.agent
        record = ViewBuilder(agent).find(request.switch) if request.switch else agent.record
        if record.boot != agent.boot:
            return (yield from _call_by_any_path(record, replace(request, switch=""), context))
        return (yield from run(operation, request, context))

    return routed


def _call_by_any_path(record: SwitchRecord, request: Request, context: Context) -> Task[Result]:
    """An order may close the very port that its answer should leave by. Giving it again does no harm."""
    path = context.agent.graph.path(record.boot)
    try:
        return (yield from context.call(record, request))
    except Refused:
        if context.agent.graph.path(record.boot) == path:
            raise
    if record.boot not in context.agent.graph:
        raise Refused(f"{record.name} went out of reach before it answered. It may have done what was asked.")
    return (yield from context.call(record, request))


def on_leader(plan: Callable[[Any, Context], tuple[LedgerEntry, list[str]]]) -> Operation:
    """Work out a change to the ledger on the leader, and commit it unless this is a dry run."""

    def routed(request: Any, context: Context) -> Task[Any]:
        # An operator often asks just after a spine has died. An election is no reason to be told to recover.
        yield from context.wait(lambda: context.leader, ELECTION, ReasonCode.NO_QUORUM().message)
        voter, leader = context.agent.voter, context.leader
        assert leader
        if leader.boot != context.agent.boot:
            return (yield from context.call(leader, request))
        yield from context.wait(lambda: voter.raft.idle_leader, 3, ReasonCode.NO_QUORUM().message)
        ledger = context.ledger
        entry, lines = plan(request, context)
        if not request.dry_run:
            voter.propose(entry)
            unsure = "The change was not committed in time, though it may be yet. Look before you try again."
            yield from context.wait(lambda: ledger.position.length > entry.index, 5, unsure)
            if ledger.entries[entry.index] != entry:
                raise Refused("Another change came first, and this one was not made. Try again.")
        return Report(tuple(lines))

    return routed
