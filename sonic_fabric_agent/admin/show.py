"""The views."""

from contextlib import suppress
from dataclasses import replace

from ..core.api.events import Event
from ..core.api.requests import Events, GetConfiguration, GetEvents
from ..core.api.views import FabricView, GetFabric, GetStatus, GetSwitch, StatusView, SwitchView
from ..core.model.errors import Refused
from ..core.model.records import Configuration
from .context import Context
from .operations import RunsOn, Task, operation


@operation(RunsOn.ASKED)
def status(request: GetStatus, context: Context) -> StatusView:
    return context.views().status()


@operation(RunsOn.ASKED)
def fabric(request: GetFabric, context: Context) -> FabricView:
    return context.views().fabric()


@operation(RunsOn.ASKED)
def switch(request: GetSwitch, context: Context) -> Task[SwitchView]:
    views = context.views()
    record = views.find(request.switch) if request.switch else context.view.record
    view = views.switch(record)
    with suppress(Refused):  # the gossiped one will do for a switch that cannot be asked
        view = replace(view, configuration=(yield from context.call(record, GetConfiguration())))
    return view


@operation(RunsOn.ASKED, public=False)
def configuration(request: GetConfiguration, context: Context) -> Configuration:
    return replace(context.view.record.configuration, last_check=context.reconciler.last_check)


@operation(RunsOn.ASKED)
def events(request: GetEvents, context: Context) -> Task[Events]:
    """Each switch keeps its own, so all are asked at once."""
    limit = request.limit or GetEvents.limit
    found: list[Event] = context.events.latest(limit)
    others = [] if request.this_switch_only else context.views().reachable()
    calls = [
        context.call(record, GetEvents(limit, True)) for record in others if record.boot != context.view.record.boot
    ]
    while calls:
        yield
        for call in list(calls):
            try:
                next(call)
            except (StopIteration, Refused) as ended:
                found += ended.value.events if isinstance(ended, StopIteration) else ()
                calls.remove(call)
    return Events(tuple(sorted(found, key=lambda event: (event.at, event.switch, event.serial))[-limit:]))
