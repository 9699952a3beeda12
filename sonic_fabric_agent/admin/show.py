"""The views."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

from ..core.api.between_agents import GetConfiguration
from ..core.api.events import Event
from ..core.api.requests import Events, GetEvents
from ..core.api.views import FabricView, GetFabric, GetStatus, GetSwitch, StatusView, SwitchView
from ..core.model.errors import Refused
from ..core.model.records import Configuration
from .context import Context
from .operations import RunsOn, Task, gather, operation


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
    limit, views = request.limit or GetEvents.limit, context.views()
    if request.this_switch_only:
        return Events(tuple(_merged([context.events.latest(limit)], request.since)))
    asked = [views.find(request.switch)] if request.switch else views.reachable()
    answers = yield from gather({record.chassis_id: context.call(record, GetEvents(limit, True)) for record in asked})
    if request.switch and isinstance(refusal := answers[asked[0].chassis_id], Refused):
        raise refusal
    logs = [answer.events for answer in answers.values() if isinstance(answer, Events)]
    silent = [record for record in asked if not isinstance(answers[record.chassis_id], Events)]
    silent += [] if request.switch else views.unreachable()
    return Events(tuple(_merged(logs, request.since)[-limit:]), tuple(sorted(record.name for record in silent)))


def _merged(logs: Iterable[Sequence[Event]], since: str) -> list[Event]:
    """By time, but each switch's stay in their order: a clock that steps back counts as standing still."""
    timed: list[tuple[str, Event]] = []
    for log in (sorted(each, key=lambda event: event.serial) for each in logs):
        timed += zip(accumulate((event.at for event in log), max), log, strict=True)
    timed.sort(key=lambda pair: (pair[0], pair[1].switch, pair[1].serial))
    return [event for time, event in timed if time >= since]
