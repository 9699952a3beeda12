"""Rotating the fabric key. No switch presents the new key until all trust it, so no phase parts two neighbours.

A rotation that was cut off is finished by another, from any switch. Each is entered in the ledger, and a switch takes
the phases only of the one that is there, so an earlier one that is still running can do no more. Without a quorum, or
at level 1, the fabric's lock alone keeps two apart.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..config.keys import KEY_BYTES, fingerprint, format_keys
from ..config.paths import KEY_FILE
from ..core.api.between_agents import SetKeys
from ..core.api.requests import Report, RotateKey
from ..core.model.errors import BadInput, Pending, Refused
from ..core.model.records import SwitchRecord
from ..core.model.text import some
from . import long_operation
from .context import Context
from .operations import Change, RunsOn, Task, operation
from .operators import endorse

TRIES = 3
MISSED_BY = "These switches miss it, and need `fabricctl key install` or `adopt` when they return: "


@operation(RunsOn.ASKED, exclusive=True)
def rotate(request: RotateKey, context: Context) -> Change:
    context.require_member()
    views, cycle = context.views(), context.cycle
    switches = [record for record in views.reachable() if not cycle.is_removed(record.chassis_id)]
    old = fingerprint(context.key)
    lines = [f"Give {len(switches)} switches a new fabric key, and retire key {old}. Links stay up."]
    if unfinished := long_operation.current(context):
        lines.append(f"This takes over from the {unfinished.command} that began on {unfinished.switch}.")
    if missing := some([record.name for record in views.unreachable()]):
        if not request.force:
            raise Refused(f"These switches would miss the new key: {missing}. Bring them back, or give --force.")
        lines.append(f"{MISSED_BY}{missing}.")
    if removed := some([stone.name for stone in cycle.ledger.removed.values()] if cycle.ledger else []):
        lines.append(f"Removed switches do not get it, and need `fabricctl key install` if admitted: {removed}.")
    if cycle.ledger and cycle.ledger.operators and not context.view.leader:
        line = "The allocator has no quorum, so operators will need a new `fabricctl operator authority`."
        if not request.force:
            raise Refused(f"{line} Give --force to go ahead.")
        lines.append(line)
    return Change(lines, partial(_rotate, context, switches))


def _rotate(context: Context, switches: list[SwitchRecord]) -> Task[Sequence[str]]:
    key = context.rng.randbytes(KEY_BYTES)
    if (token := (yield from long_operation.begin(context, "key rotate"))) and context.ledger.operators:
        yield from endorse(context, key)
    trust = SetKeys(key, token=token)
    try:
        for phase in (trust, replace(trust, present=True), replace(trust, present=True, alone=True)):
            # The last phase reopens streams, so the farthest go first, and a cut path is waited for.
            for record in sorted(switches, key=lambda record: -len(context.view.graph.path(record.boot))):
                yield from _persist(context, partial(_tell, context, record, phase))
    except Refused as error:
        raise Pending(
            f"{error} Every switch still trusts its neighbours; run the command again, on any switch."
        ) from None
    yield from context.sleep(0.5)
    with suppress(Refused):  # the next command would find some out of reach, while their streams reopen
        yield from context.wait(lambda: all(r.chassis_id in context.view.graph.boot_of for r in switches), 10, "")
    yield from long_operation.end(context, token)
    return [f"The new key's fingerprint is {fingerprint(key)}. Copy {KEY_FILE} from any switch to add another."]


def _persist(context: Context, step: Callable[[], Task[None]]) -> Task[None]:
    for _ in range(TRIES - 1):
        with suppress(Refused):
            return (yield from step())
        yield from context.sleep(0.5)
    return (yield from step())


def _tell(context: Context, switch: SwitchRecord, phase: SetKeys) -> Task[None]:
    yield from context.wait(
        lambda: switch.chassis_id in context.view.graph.boot_of, 20, f"{switch.name} cannot be reached."
    )
    yield from context.call(context.views().records[switch.chassis_id], phase)


@operation(RunsOn.ASKED, changes=True, public=False)
def set_keys(request: SetKeys, context: Context) -> Task[Report]:
    if len(request.key) != KEY_BYTES:
        raise BadInput("That is not a fabric key.")

    def is_current() -> bool:
        return not request.token or long_operation.holds(context, request.token)

    yield from context.wait(is_current, 5, "Another rotation has taken over from this one.")
    if request.present and request.key not in context.files.keys:
        raise Refused("Another rotation has taken over from this one.")
    others = [] if request.alone else [key for key in context.files.keys if key != request.key]
    keys = [request.key, *others] if request.present else [*others, request.key]
    context.replace_file(KEY_FILE, format_keys(keys).encode())
    return Report()
