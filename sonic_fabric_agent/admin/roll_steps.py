"""Taking a roll one step on. A step is stored before it is taken, and may be taken twice."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.api.between_agents import GetConfiguration, GetSessionCounts, SessionCount
from ..core.api.requests import Drain, Undrain
from ..core.api.roll import AdvanceRoll, Roll, RollProgress, Stage, Visit
from ..core.model.errors import Refused
from ..core.model.reasons import ReasonCode
from ..core.model.records import PortState, SwitchRecord, SwitchState
from ..core.model.text import some
from ..core.topology.convergence import ROUTES_SPREAD, TRAFFIC_SHIFT
from .context import Context
from .operations import RunsOn, T, Task, gather, operation
from .relaying import perform
from .roll import out_of_reach, store
from .roll_order import RollOrder
from .what_if import client_names


@operation(RunsOn.ASKED, changes=True, level=2)
def advance(request: AdvanceRoll, context: Context) -> Task[RollProgress]:
    roll = before = _current(request, context)
    waiting = []
    if request.halt:
        roll = replace(roll, token=0)
    elif roll.batch:
        steps = {visit: _step(visit, roll, request, context) for visit in roll.batch}
        results = yield from _heard(context, gather(steps))
        waiting = [str(each) for each in results.values() if isinstance(each, Refused)]
        visits = [visit if isinstance(result, Refused) else result for visit, result in results.items()]
        roll = replace(roll, batch=tuple(filter(None, visits)), done=roll.done + visits.count(None))
    elif not request.is_halting:
        try:
            roll = yield from _heard(context, _with_next_batch(roll, context))
        except Refused as refusal:
            waiting = [str(refusal)]
    if (latest := _current(request, context)) != before:  # this call was sent again, and the other has got ahead
        roll = latest
    left = len(roll.left) + len(roll.batch)
    store(context, roll if left else None)
    return RollProgress(roll.batch, roll.done, left, tuple(waiting))


def _current(request: AdvanceRoll, context: Context) -> Roll:
    if (roll := context.roll_file.roll) is None or not request.token or roll.token != request.token:
        raise Refused("This roll has been aborted or taken over.")
    context.roll_file.heard = context.now
    return roll


def _heard(context: Context, task: Task[T]) -> Task[T]:
    """Runs the task. The roll's client waits for it, and so counts as alive meanwhile."""
    while True:
        context.roll_file.heard = context.now
        try:
            next(task)
        except StopIteration as ended:
            result: T = ended.value
            return result
        yield


def _with_next_batch(roll: Roll, context: Context) -> Task[Roll]:
    views = context.views()
    roll = replace(roll, left=tuple(key for key in roll.left if key in context.ledger.leases))
    if not roll.left:
        return roll
    if away := out_of_reach(roll, context):
        raise Refused(f"These switches cannot be reached: {away}.")
    status = views.status()
    if not (status.leader or roll.force):
        raise Refused(ReasonCode.NO_QUORUM().message)
    order = RollOrder(views.records, status, frozenset(roll.exposed))
    batch = yield from order.batch(roll.left, roll.at_once if roll.done else 1)
    for record in () if roll.force else (views.records[key] for key in batch):
        if roll.drains and (lost := order.unannounced(record.chassis_id)):
            raise Refused(f"{record.name} is the last path of {some(client_names(views.records, lost))}.")
        if order.endangers_quorum([record.chassis_id]) and not all(voter.reachable for voter in status.voters):
            raise Refused(f"Without {record.name}, the allocator would have no quorum, since another voter is away.")
    visits = []
    for record in (views.records[key] for key in batch):
        sessions = yield from _sessions(record, context)
        up = tuple(port.name for port in record.ports if port.state is PortState.UP)
        loopback = context.ledger.leases[record.chassis_id].loopback_v4
        visits.append(Visit(record.chassis_id, record.name, loopback, Stage.DRAINING, record.drained, up, sessions))
    return replace(roll, left=tuple(key for key in roll.left if key not in batch), batch=tuple(visits))


def _step(visit: Visit, roll: Roll, request: AdvanceRoll, context: Context) -> Task[Visit | None]:
    """None if it is finished. Raises Refused with what it waits for."""
    record, is_ours = context.views().find(visit.chassis_id), roll.drains and not visit.was_drained
    match visit.stage:
        case Stage.DRAINING:
            if roll.drains and not (record.drained and record.state is SwitchState.UNREACHABLE):
                yield from _drain(record, roll, context)
            context.events.add_command(roll.by, f"Roll: it is the turn of {visit.name}.")
            return replace(visit, stage=Stage.DUE)
        case Stage.DUE:
            context.roll_file.well_since.pop(visit.chassis_id, None)
            return replace(visit, stage=Stage.RETURNING) if visit.chassis_id in request.ran else visit
        case Stage.RETURNING:
            yield from _require_well(visit, context, request.settle)
            if is_ours:
                yield from perform(Undrain(visit.chassis_id, by=roll.by), context)
            return replace(visit, stage=Stage.UNDRAINED) if is_ours else None
    yield from _require_well(visit, context, ROUTES_SPREAD)
    return None


def _drain(record: SwitchRecord, roll: Roll, context: Context) -> Task[None]:
    exposed = tuple(turn.port for turn in roll.exposed if turn.chassis_id == record.chassis_id)
    drain = Drain(record.chassis_id, roll.force, by=roll.by)
    yield from perform(replace(drain, wait=True, giving_up=exposed) if record.level > 1 else drain, context)
    yield from context.sleep(0 if record.level > 1 else TRAFFIC_SHIFT)  # release 0.1 cannot tell when routes have moved


def _require_well(visit: Visit, context: Context, seconds: float) -> Task[None]:
    since = context.roll_file.well_since.pop(visit.chassis_id, None)
    sessions = yield from _sessions(context.views().find(visit.chassis_id), context)
    if lack := _lack(visit, context.views().find(visit.chassis_id), sessions):
        raise Refused(f"{visit.name} {lack}")
    if context.now < (since := context.now if since is None else since) + seconds:
        context.roll_file.well_since[visit.chassis_id] = since
        raise Refused(f"{visit.name} is well, and has to stay so for {seconds:g} s.")


def _sessions(record: SwitchRecord, context: Context) -> Task[tuple[SessionCount, ...]]:
    """By FRR itself, since a record may be that of a switch which has just gone off."""
    if record.level > 1:
        found: tuple[SessionCount, ...] = (yield from context.call(record, GetSessionCounts())).sessions
        return found
    yield from context.call(record, GetConfiguration())
    return ()


def _lack(visit: Visit, record: SwitchRecord, sessions: Sequence[SessionCount]) -> str | None:
    if record.reason and not record.says(
        ReasonCode.SESSIONS_DOWN.code, ReasonCode.PAUSED.code, ReasonCode.UNCONFIGURED.code
    ):
        return f"is {record.state}: {record.reason.message}"
    if down := [name for name in visit.ports if name not in record.port or record.port[name].state is not PortState.UP]:
        return f"lacks its links on {some(down)}."
    sent = {each.peer: each.sent for each in sessions}
    had = visit.sessions if record.level > 1 else ()
    if down := sorted({each.peer for each in had} - sent.keys()):
        return f"lacks its sessions with {some(down)}."
    # A drained switch announces one route.
    if visit.stage is Stage.UNDRAINED and any(sent[each.peer] < min(each.sent, 2) for each in had):
        return "does not announce its routes yet."
    return None
