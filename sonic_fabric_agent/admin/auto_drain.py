"""The drain that a switch gives itself. It takes the lock as an operator's does, so the two never overlap."""

from collections.abc import Sequence

from ..core.api.between_agents import AutoDrain
from ..core.decision.auto_drain import obstacle
from ..core.model.errors import Refused
from ..core.model.records import describe
from .context import Context
from .operations import Change, RunsOn, Task, operation


@operation(RunsOn.ASKED, exclusive=True, public=False, level=2)
def auto_drain(request: AutoDrain, context: Context) -> Change:
    me, why = context.view.record, context.auto_drains.fault(context.view, request.port)
    if why is None:
        raise Refused(f"Nothing is wrong with {request.port} any more.")
    if because := obstacle(context.views().records, me, request.port):
        raise Refused(f"{request.port} stays in service, since {because}.")
    link = me.port[request.port].link
    assert link

    def commit() -> Task[Sequence[str]]:
        context.auto_drains.drain(link.port, why, context.now)
        yield from context.run_cycle()
        return ()

    return Change([f"Drain the link from {me.name}:{link.port} to {describe(link.peer)}, which {why}."], commit)
