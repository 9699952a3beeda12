"""One command at a time among those that may take a path away. This needs no quorum, and no switch keeps the lock.

A switch first claims the lock, and then asks every switch that it can reach for its claim. It goes ahead only if none
has one, so of two that try at once, at least one sees the other; the higher chassis id then gives way. The answers also
say how much news there is to wait for. A switch that cannot be reached is not asked, but no guard counts on it either.
"""

from ..core.api.between_agents import Claim, GetClaim
from ..core.model.errors import Refused
from ..core.model.records import SwitchRecord
from .context import Context
from .operations import RunsOn, Task, gather, operation

TIMEOUT = 30.0
NEWS_TIMEOUT = 10.0


@operation(RunsOn.ASKED, public=False, level=2)
def claim(request: GetClaim, context: Context) -> Claim:
    view = context.view
    published, position = view.table.by_boot.get(view.record.boot), view.ledger.position if view.ledger else None
    ledger = (position.group, position.length) if position else (None, 0)
    return Claim(context.lock.claim, published.version if published else 0, *ledger)


def acquire(context: Context, command: str, *, force: bool) -> Task[None]:
    """With `force`, a switch that can be reached but does not answer is passed over, and no routes are awaited."""
    lock, deadline = context.lock, context.now + TIMEOUT
    yield from context.wait(lambda: not lock.is_taken, TIMEOUT, _busy(lock.claim or "command", context.view.record))
    lock.is_taken, lock.claim = True, command
    may_wait = not force
    try:
        while True:
            claimed, claims = lock.claim is not None, (yield from ask_all(context, force))
            rivals = [(record, each.command) for record, each in claims if each.command]
            if claimed and not rivals:
                if not may_wait or (rest := context.view.table.convergence.expected - context.now) <= 0:
                    return
                may_wait = False  # or a link that goes on flapping would bar every command
                yield from context.sleep(rest)
                continue
            if rivals and context.now >= deadline:
                raise Refused(_busy(rivals[0][1], rivals[0][0]))
            outranked = any(record.chassis_id < context.view.record.chassis_id for record, _ in rivals)
            lock.claim = None if outranked else command
            yield from context.sleep(context.rng.uniform(0.05, 0.2) if rivals else 0)
    except BaseException:
        release(context)
        raise


def release(context: Context) -> None:
    context.lock.is_taken, context.lock.claim = False, None


def _busy(command: str, where: SwitchRecord) -> str:
    return (
        f"Another command ({command}) is under way on {where.name}. Nothing was changed; try again when it has ended."
    )


def ask_all(context: Context, force: bool) -> Task[list[tuple[SwitchRecord, Claim]]]:
    """Returns once this switch has heard all that they had, and none has come into reach unasked."""
    asked: dict[int, tuple[SwitchRecord, Claim | Refused]] = {}
    while others := {r.boot: r for r in context.views().reachable() if _is_to_ask(r, context) and r.boot not in asked}:
        answers = yield from gather({boot: context.call(record, GetClaim()) for boot, record in others.items()})
        asked |= {boot: (others[boot], answer) for boot, answer in answers.items()}
        deadline = context.now + NEWS_TIMEOUT
        while (
            (behind := _behind(context, asked)) and context.now < deadline and isinstance(asked[behind.boot][1], Claim)
        ):
            yield
        if behind and not force:
            raise Refused(f"{behind.name} does not answer in time, so it is not known whether this is safe. Try again.")
    return [(record, answer) for record, answer in asked.values() if isinstance(answer, Claim)]


def await_ledger(context: Context) -> Task[list[SwitchRecord]]:
    """Until every switch has this one's ledger. Gives those that cannot be reached, or have not taken it in time."""
    position, deadline = context.ledger.position, context.now + NEWS_TIMEOUT
    behind = {r.boot: r for r in context.views().reachable() if _is_to_ask(r, context)}
    while behind and context.now < deadline:
        answers = yield from gather({boot: context.call(record, GetClaim()) for boot, record in behind.items()})
        for boot, answer in answers.items():
            if isinstance(answer, Claim) and answer.group == position.group and answer.ledger_length >= position.length:
                del behind[boot]
        yield from context.sleep(0.2 if behind else 0)
    return [*behind.values(), *context.views().unreachable()]


def _is_to_ask(record: SwitchRecord, context: Context) -> bool:
    return record.level > 1 and record.boot != context.view.record.boot and record.boot in context.view.graph


def _behind(context: Context, asked: dict[int, tuple[SwitchRecord, Claim | Refused]]) -> SwitchRecord | None:
    """A switch in reach whose latest news this one may not have."""
    view = context.view
    position = view.ledger.position if view.ledger else None
    for boot, (record, answer) in asked.items():
        if boot in view.graph and (latest := view.table.by_boot.get(boot)):
            if not isinstance(answer, Claim) or latest.version < answer.version:
                return record
            if position and position.group == answer.group and position.length < answer.ledger_length:
                return record
    return None
