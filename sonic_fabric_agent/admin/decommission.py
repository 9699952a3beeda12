"""Retiring a switch so that it takes nothing along. Each step is passed over if it is done, so a rerun finishes it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ..config.keys import fingerprint
from ..core.api.between_agents import Erase, PassErase
from ..core.api.requests import Decommission, Remove, Report, RotateKey
from ..core.model.errors import Pending, Refused
from ..core.model.reasons import ReasonCode
from ..core.model.records import SwitchRecord, SwitchState, Tombstone
from ..core.model.text import some
from . import long_operation
from .context import Context
from .keys import MISSED_BY
from .leases import Afterwards
from .operations import Change, RunsOn, Task, operation
from .relaying import ELECTION, perform

NEWS_TIMEOUT = 5.0


@operation(RunsOn.ASKED, level=2)
def decommission(request: Decommission, context: Context) -> Task[Change]:
    context.require_member()
    target = _find(request.switch, context)
    key, name = target.chassis_id, target.name
    if key == context.view.record.chassis_id:
        raise Refused(f"This is {name}, which would have no say once it is removed. Run this on another switch.")
    removal = None if key in context.ledger.removed else Remove(key, request.force, by=request.by)
    removing: Report = (yield from perform(replace(removal, dry_run=True), context)) if removal else Report()
    is_heard = key in context.view.graph.boot_of or bool(_neighbours(context, key))
    untrue = {sentence.format(name=name) for sentence in Afterwards}
    lines = [
        f"Decommission {name} ({key}).",
        *(line for line in removing.lines if line not in untrue),
        f"{name} erases its key, its state and its rows." if is_heard else _not_erased(name, "It cannot be reached."),
        f"Every other switch gets a new fabric key, and key {fingerprint(context.key)} is retired.",
    ]
    if missing := some([each.name for each in context.views().unreachable() if each.chassis_id != key]):
        if not request.force:
            raise Refused(f"These switches would miss the new key: {missing}. Bring them back, or give --force.")
        lines.append(f"{MISSED_BY}{missing}.")

    def commit() -> Task[Sequence[str]]:
        token = yield from long_operation.begin_unless_busy(context, f"decommission {name}")
        if removal:
            try:
                yield from perform(replace(removal, expect=removing.digest), context)
            except Refused:
                if key not in context.ledger.removed:  # otherwise it stands, and the key must go all the same
                    yield from long_operation.end(context, token)
                    raise
        # A voter stays until its vote has been moved, and would meanwhile relay the new key.
        staying = Pending(f"{name} is removed, but still has its vote and the key. Run this again when it is held.")
        yield from context.wait(lambda: key not in context.view.graph.boot_of, 4 * ELECTION, staying)
        erased = (yield from _erase(context, key, name)) if is_heard else []
        return [*erased, *(yield from _rotate(context, key, request))]

    return Change(lines, commit)


def _find(name: str, context: Context) -> SwitchRecord | Tombstone:
    """A replacement may have the name of the switch that it replaced."""
    stones = context.ledger.removed_named(name)
    found = {stone.chassis_id for stone in stones} | {
        key for key, each in context.views().records.items() if name == each.name
    }
    if len(found) > 1:
        raise Refused(f"{len(found)} switches are or were named {name}. Give a chassis id: {some(sorted(found))}.")
    return stones[0] if stones else context.views().find(name)


def _neighbours(context: Context, key: str) -> list[SwitchRecord]:
    """Those that have a stream to a removed switch. Nothing is relayed to one."""
    return [
        record
        for record in context.views().records.values()
        if record.state is not SwitchState.UNREACHABLE
        and any(
            port.says(ReasonCode.REMOVED_END.code) and port.unlinked_peer and port.unlinked_peer.chassis_id == key
            for port in record.ports
        )
    ]


def _not_erased(name: str, why: str) -> str:
    return f"{name} is not erased. {why} Its disk keeps the fabric's addresses, and a key that opens nothing any more."


def _erase(context: Context, key: str, name: str) -> Task[list[str]]:
    why = "It cannot be reached."
    with suppress(Refused):
        yield from context.wait(lambda: _neighbours(context, key), NEWS_TIMEOUT, "")
    for neighbour in _neighbours(context, key)[:3]:
        try:
            yield from context.call(neighbour, PassErase(key))
        except Refused as refusal:
            why = str(refusal)
        else:
            with suppress(Refused):
                yield from context.wait(lambda: not _neighbours(context, key), NEWS_TIMEOUT, "")
            return []
    return [_not_erased(name, why)]


def _rotate(context: Context, key: str, request: Decommission) -> Task[Sequence[str]]:
    try:
        with suppress(Refused):  # it may have been the leader
            yield from context.wait(lambda: context.view.leader, 2 * ELECTION, "")
        if key not in context.ledger.removed:
            raise Refused("Another command has admitted or purged it meanwhile.")
        report: Report = yield from perform(RotateKey(request.force, by=request.by), context)
    except Refused as refusal:
        raise Pending(f"It is removed, but its key still opens the fabric. {refusal} Run this again.") from None
    return [*(line for line in report.lines if line.startswith(MISSED_BY)), report.lines[-1]]


@operation(RunsOn.ASKED, changes=True, public=False, level=2)
def pass_erase(request: PassErase, context: Context) -> Task[Report]:
    hello = next((each.hello for each in context.view.neighbours if each.hello.chassis_id == request.chassis_id), None)
    if hello is None:
        raise Refused("It cannot be reached.")
    report: Report = yield from context.call_neighbour(hello, Erase(), to_removed=True)
    return report


@operation(RunsOn.ASKED, changes=True, public=False, level=2)
def erase(request: Erase, context: Context) -> Task[Report]:
    me = context.view.record
    yield from context.wait(
        lambda: context.cycle.is_removed(me.chassis_id), NEWS_TIMEOUT, "It takes itself for a member."
    )
    try:
        context.erase()
    except OSError as error:
        raise Refused(f"Its disk cannot be written: {error.strerror}.") from None
    return Report()
