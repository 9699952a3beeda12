"""Beginning, resuming and aborting a roll. Every switch is asked under the fabric's lock, so there is only ever one."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.api.roll import AT_ONCE, AbortRoll, BeginRoll, GetRoll, HeldRoll, Roll, Stage
from ..core.model.errors import BadInput, Refused
from ..core.model.records import SwitchRecord, SwitchState
from ..core.model.site import Turn
from ..core.model.text import natural, some
from ..runtime.roll_file import VERSION
from .context import Context
from .operations import Change, RunsOn, Task, gather, operation
from .roll_order import RollOrder, single_homed
from .what_if import client_names

SILENCE = 15  # after which a roll's client counts as gone
Found = list[tuple[SwitchRecord, Roll]]


@operation(RunsOn.ASKED, exclusive=True, level=2)
def begin(request: BeginRoll, context: Context) -> Task[Change]:
    context.require_member()
    if not request.token:
        raise BadInput("A roll needs a token other than 0.")
    found = yield from _unfinished(context)
    views = context.views()
    named, skipped = ({views.find(name).chassis_id for name in names} for names in (request.switches, request.skip))
    options = (
        request.token,
        request.command,
        request.by,
        not request.no_drain,
        request.force,
        request.at_once or AT_ONCE,
    )
    roll = Roll(
        VERSION, *options, tuple(sorted((named or context.ledger.leases.keys()) - skipped)), tuple(sorted(skipped)), ()
    )
    lines: list[str] = []
    if found:
        roll, lines = _resumed(roll, *found[0], request, context)
    _require_fit(roll, context)
    exposed: list[Turn] = []
    for key in (*(visit.chassis_id for visit in roll.batch), *roll.left):
        exposed += sorted((Turn(*port) for each in single_homed(views.records, key) for port in each.ports), key=str)
        yield
    roll = replace(roll, exposed=tuple(exposed))
    lines += yield from _plan(roll, context)

    def commit() -> Task[Sequence[str]]:
        store(context, roll)
        context.roll_file.heard = context.now
        yield from _give_up([each for each in found if each[0].boot != context.view.record.boot], context)
        return ()

    return Change(lines, commit)


@operation(RunsOn.ASKED, exclusive=True, level=2)
def abort(request: AbortRoll, context: Context) -> Task[Change]:
    context.require_member()
    if not (found := (yield from _unfinished(context, even_if_running=True))):
        raise Refused("No switch that can be reached has an unfinished roll.")
    (holder, roll), records = found[0], context.views().records
    left = [visit.name for visit in roll.batch] + [records[key].name for key in roll.left if key in records]
    lines = [f"Give up the roll that {roll.by} began on {holder.name}. It has not finished {some(left, 50)}."]
    if drained := [each.name for each in roll.batch if roll.drains and each.stage is not Stage.UNDRAINED]:
        lines.append(f"If these are drained, they stay so until `fabricctl undrain`: {some(drained, 50)}.")
    return Change(lines, lambda: _give_up(found, context))


@operation(RunsOn.ASKED, changes=True, public=False, level=2)
def held(request: GetRoll, context: Context) -> HeldRoll:
    if request.give_up:
        store(context, None)
    return HeldRoll(context.roll_file.roll, context.roll_file.silence(context.now))


def store(context: Context, roll: Roll | None) -> None:
    if roll != context.roll_file.roll:  # most calls of a client change nothing, and need no cycle
        context.agent.wake()
    try:
        context.roll_file.save(roll)
    except OSError as error:
        raise Refused(f"The roll cannot be stored on {context.view.record.name}: {error.strerror}.") from None


def _unfinished(context: Context, *, even_if_running: bool = False) -> Task[Found]:
    """The one that has got furthest is first. There are two only if taking one over was cut off."""
    began = context.now
    while True:
        asked = {record.boot: record for record in context.views().reachable() if record.level > 1}
        answers = yield from gather({boot: context.call(record, GetRoll()) for boot, record in asked.items()})
        found, running, silence = Found(), None, SILENCE
        for boot, answer in answers.items():
            if isinstance(answer, Refused):
                raise Refused(f"It is not known whether {asked[boot].name} runs a roll. {answer}")
            if answer.roll:
                found.append((asked[boot], answer.roll))
                if answer.roll.token and answer.silence < silence:
                    running, silence = found[-1], answer.silence
        if even_if_running or not running:
            return sorted(found, key=lambda each: -each[1].done)
        # A preview waits to see whether the client calls again.
        if context.lock.is_taken or context.now - began > silence + 2:
            raise Refused(f"The roll of {running[1].by} is under way on {running[0].name}. Only one runs at a time.")
        yield from context.sleep(1)


def _give_up(found: Found, context: Context) -> Task[Sequence[str]]:
    for holder, _ in found:
        yield from context.call(holder, GetRoll(give_up=True))
    return ()


def _resumed(
    new: Roll, holder: SwitchRecord, old: Roll, request: BeginRoll, context: Context
) -> tuple[Roll, list[str]]:
    began = f"the roll that {old.by} began on {holder.name}"
    if new.command != old.command and not request.resume:
        raise Refused(
            f"Another command is unfinished, in {began}. Give --resume to go on with this command and that roll's "
            "switches, or end it with `fabricctl roll --abort`."
        )
    if new.drains != old.drains:
        raise Refused(f"It is {began} that would go on, {'without' if old.drains else 'with'} --no-drain.")
    skipped = {*old.skipped, *new.skipped}
    wanted = context.ledger.leases.keys() - skipped
    batch = (replace(each, stage=Stage.DRAINING) if each.stage is Stage.DUE else each for each in old.batch)
    roll = replace(
        new,
        left=tuple(key for key in old.left if key in wanted),
        skipped=tuple(sorted(skipped)),
        batch=tuple(visit for visit in batch if visit.chassis_id in wanted),
        done=old.done,
    )
    lines = [f"Resume {began}, which has finished {old.done} switches."]
    return roll, lines + [
        f"{each.name} is left as it is, drained or not." for each in old.batch if each.chassis_id in skipped
    ]


def _require_fit(roll: Roll, context: Context) -> None:
    records = context.views().records
    if not (roll.left or roll.batch or roll.done):
        raise Refused("That leaves no switch to roll.")
    if away := out_of_reach(roll, context):
        raise Refused(f"These switches cannot be reached: {away}. Bring them back, or leave them out with --skip.")
    for record in (records[key] for key in roll.left):
        if record.lease is None or (roll.drains and not record.configuration.managed):
            why = "is paused or unconfigured, and cannot be drained" if record.lease else "has no lease"
            raise Refused(f"{record.name} {why}. Mend that, or leave it out with --skip.")


def out_of_reach(roll: Roll, context: Context) -> str:
    """The unreachable switches that halt a roll: each may be running another, or be a rack's last path."""
    excused = {*roll.skipped, *(visit.chassis_id for visit in roll.batch)}
    return some([each.name for each in context.views().unreachable() if each.chassis_id not in excused])


def _plan(roll: Roll, context: Context) -> Task[list[str]]:
    views = context.views()
    records, order = views.records, RollOrder(views.records, views.status(), frozenset(roll.exposed))
    # What the roll has taken away itself is back before it goes on.
    is_foreseeable = not roll.batch
    batches, left = [[visit.chassis_id for visit in roll.batch]] if roll.batch else [], set(roll.left)
    while left:
        batches.append((yield from order.batch(left, roll.at_once if batches or roll.done else 1)))
        left -= set(batches[-1])
    steps = "drain, run the command, wait and undrain" if roll.drains else "run the command and wait"
    lines = [f"For each of {sum(map(len, batches))} switches, {steps}. As things stand, in this order:"]
    lines += [f"  {number}. {', '.join(records[key].name for key in batch)}" for number, batch in enumerate(batches, 1)]
    when = "in their switch's turn" if roll.drains else "if the command stops their switch from forwarding"
    if roll.exposed:
        ports = (records[turn.chassis_id].port[turn.port] for turn in roll.exposed)
        peers = (port.link.peer.name if port.link else None for port in ports)
        ends = (f"{records[turn.chassis_id].name}:{turn.port}" for turn in roll.exposed)
        lines.append(f"These servers have no other way to their address, and are cut off {when}:")
        lines += sorted(
            (f"  {peer or 'a server'} on {end}" for peer, end in zip(peers, ends, strict=True)), key=natural
        )
    for key in roll.left if is_foreseeable else ():
        if lost := some(client_names(records, order.unannounced(key))):
            if roll.drains and not roll.force:
                raise Refused(
                    f"{records[key].name} is the last path of {lost}. Give --force to cut them off, or --skip it."
                )
            lines.append(f"{records[key].name} is the last path of {lost}.")
        if order.endangers_quorum([key]) and records[key].state is not SwitchState.UNREACHABLE:
            lines.append(f"The allocator has no quorum while {records[key].name} is away.")
        yield
    return lines
