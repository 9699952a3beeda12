"""The views."""

from contextlib import suppress
from dataclasses import replace

from ..core.api.events import Event
from ..core.api.requests import Events, GetConfiguration, GetEvents
from ..core.api.views import FabricView, GetFabric, GetStatus, GetSwitch, StatusView, SwitchView
from ..core.gossip.relay import Task
from ..core.model.errors import Refused
from ..core.model.records import Configuration
from .context import Context
from .status import ViewBuilder


def status(request: GetStatus, context: Context) -> StatusView:
    return ViewBuilder(context.agent).status()


def fabric(request: GetFabric, context: Context) -> FabricView:
    return ViewBuilder(context.agent).fabric()


def switch(request: GetSwitch, context: Context) -> Task[SwitchView]:
    views = ViewBuilder(context.agent)
    record = views.find(request.switch) if request.switch else context.agent.record
    view = views.switch(record)
    with suppress(Refused):  # the gossiped one will do for a switch that cannot be asked
        current = yield from context.call(record, GetConfiguration())
        if isinstance(current, Configuration):
            view = replace(view, configuration=current)
    return view


def configuration(request: GetConfiguration, context: Context) -> Configuration:
    return replace(context.agent.record.configuration, last_check=context.reconciler.last_check)


def events(request: GetEvents, context: Context) -> Task[Events]:
    """Each switch keeps its own, so all are asked at once."""
    limit = request.limit or GetEvents.limit
    found: list[Event] = context.events.latest(limit)
    others = [] if request.this_switch_only else ViewBuilder(context.agent).reachable()
    calls = [context.call(record, GetEvents(limit, True)) for record in others if record.boot != context.agent.boot]
    while calls:
        yield
        for call in list(calls):
            try:
                next(call)
            except (StopIteration, Refused) as ended:
                found += ended.value.events if isinstance(ended, StopIteration) else ()
                calls.remove(call)
    return Events(tuple(sorted(found, key=lambda event: (event.at, event.switch, event.serial))[-limit:]))
