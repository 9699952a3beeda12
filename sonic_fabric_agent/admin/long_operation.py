"""The ledger's note of a command that takes several steps. Until it ends, `status` warns that it is unfinished."""

from contextlib import suppress

from ..core.api.between_agents import SetLongOperation
from ..core.model.errors import Refused
from ..core.model.objects import LONG_OPERATION, delete, put
from ..core.model.records import LongOperation
from .context import Context
from .ledger_changes import propose
from .operations import Change, RunsOn, Task, operation
from .relaying import perform


def current(context: Context) -> LongOperation | None:
    ledger = context.view.ledger
    return ledger.values(LONG_OPERATION).get("") if ledger else None


def begin(context: Context, command: str) -> Task[int]:
    """In place of any other. Gives its token, or 0 without a quorum or at level 1."""
    view = context.view
    if not (view.ledger and view.ledger.level >= LONG_OPERATION.level and view.leader):
        return 0
    token = context.rng.randrange(1, 2**32)
    yield from _enter(context, LongOperation(command, view.record.name, token))
    return token


def begin_unless_busy(context: Context, command: str) -> Task[int]:
    return 0 if current(context) else (yield from begin(context, command))


def holds(context: Context, token: int) -> bool:
    return (entered := current(context)) is not None and entered.token == token


def end(context: Context, token: int) -> Task[None]:
    """If this fails, `status` warns, and does no more than that."""
    for _ in range(3):
        with suppress(Refused):
            return (yield from _enter(context, None)) if holds(context, token) else None
        yield from context.sleep(0.5)


def _enter(context: Context, entered: LongOperation | None) -> Task[None]:
    yield from perform(SetLongOperation(entered, context.ledger.revision(LONG_OPERATION.name, "")), context)
    yield from context.wait(lambda: current(context) == entered, 5, "The ledger has not come here in time.")


@operation(RunsOn.LEADER, public=False, level=2)
def set_long_operation(request: SetLongOperation, context: Context) -> Change:
    edit = (
        put(request.operation, request.revision) if request.operation else delete(LONG_OPERATION, "", request.revision)
    )
    return propose(context, context.ledger.next_entry(edit), [])
