"""What is the same for every command: the preview, the guard of last paths, the lock, and the wait for its effect."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

from ..core.api.requests import Command, Report
from ..core.model.errors import Refused
from ..core.model.reasons import ReasonCode
from ..core.model.text import natural, some
from . import lock
from .context import Context
from .operations import Change, Operation, RunsOn, Task, run


def carry_out(operation: Operation, request: Any, context: Context) -> Task[Report]:
    """A command is worked out afresh under the lock, and must still come to what its preview showed."""
    assert isinstance(request, Command)
    # One that cannot be forced only gives paths back or tidies up, and must never be barred.
    force, locked = getattr(request, "force", True), operation.exclusive and not request.dry_run
    if locked:
        yield from lock.acquire(context, type(request).__name__, force=force)
    elif operation.exclusive:  # or the preview would be of an older fabric than the command
        yield from lock.ask_all(context, force)
    try:
        if operation.runs_on is RunsOn.LEADER:
            yield from context.wait(lambda: context.view.may_propose, 3, ReasonCode.NO_QUORUM().message)
        change: Change = yield from run(operation, request, context)
        lines = preview(change, force=force)
        digest = digest_of(lines)
        if request.dry_run:
            return Report(lines, digest)
        if request.expect not in ("", digest):
            raise Refused("The fabric has changed since the preview, and so would the effect. Nothing was changed.")
        more = (yield from change.commit()) if change.commit else ()
    finally:
        if locked:
            lock.release(context)
    pending = (yield from change.confirm()) if change.confirm else ()
    return Report((*lines, *more), digest, tuple(pending))


def preview(change: Change, *, force: bool) -> tuple[str, ...]:
    """Raises Refused if the change takes away a last path, unless that is forced."""
    if change.forecast is None:
        return (*change.lines, *change.details)
    losses = change.forecast.losses()
    if (unmeant := [client.name for client in losses if not change.intended(client)]) and not force:
        raise Refused(f"That takes away the last path of {some(_sorted(unmeant))}. Give --force to cut them off.")
    named = _sorted([client.name for client in losses if client.ports or not change.intended(client)])
    links = change.forecast.link_lines()
    return (
        *change.lines,
        *(["These links change:", *links] if links else []),
        *change.details,
        *([f"This cuts off {', '.join(named)}."] if named else []),
    )


def digest_of(lines: Sequence[str]) -> str:
    return blake2b("\n".join(lines).encode(), digest_size=12).hexdigest()


def _sorted(names: list[str]) -> list[str]:
    return sorted(names, key=natural)
