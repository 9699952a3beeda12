"""Listing operators' certificates in the ledger, and what each role may ask."""

from collections.abc import Sequence
from dataclasses import replace

from ..config.certificates import endorsement
from ..config.credentials import certificate_in
from ..config.keys import fingerprint
from ..core.api.operators import AddOperator, Endorse, GetOperators, Operators, OperatorView, RemoveOperator
from ..core.model.errors import Refused
from ..core.model.objects import ENDORSEMENTS, OPERATOR, delete, put
from ..core.model.operators import MAX_ENDORSEMENTS, MAX_OPERATORS, Access, Endorsement, Endorsements, Operator
from ..core.model.text import some
from . import lock
from .context import Context
from .ledger_changes import propose
from .operations import OPERATIONS, Change, RunsOn, Task, operation
from .relaying import perform


def allows(role: Access, request: type) -> bool:
    """The switch that is asked decides, before it relays anything. No view may hold a secret."""
    entry = OPERATIONS[request]
    return entry.public and (role is Access.ADMIN or not entry.changes)


@operation(RunsOn.ASKED, level=2)
def operators(request: GetOperators, context: Context) -> Operators:
    listed = (each for _, each in sorted(context.ledger.operators.items()))
    authority = b"".join(endorsement(key, key) for key in context.files.keys[:1])
    return Operators(tuple(OperatorView(each.name, each.role, each.fingerprint) for each in listed), authority)


@operation(RunsOn.LEADER, level=2)
def add(request: AddOperator, context: Context) -> Change:
    name, certificate = certificate_in(request.certificate, "The request")
    if name not in context.ledger.operators and len(context.ledger.operators) >= MAX_OPERATORS:
        raise Refused(f"A fabric has at most {MAX_OPERATORS} operators. `fabricctl operator remove` makes room.")
    may = "give every command" if request.role is Access.ADMIN else "run every view"
    entry = context.ledger.next_entry(put(Operator(name, request.role, certificate)))
    return _everywhere(context, propose(context, entry, [f"Let {name} {may}, on any switch."]))


@operation(RunsOn.LEADER, level=2)
def remove(request: RemoveOperator, context: Context) -> Change:
    if request.name not in (listed := context.ledger.operators):
        raise Refused(f"No operator is named {request.name}. There are: {some(sorted(listed)) or 'none'}.")
    entry = context.ledger.next_entry(delete(OPERATOR, request.name))
    return _everywhere(context, propose(context, entry, [f"Remove the operator {request.name}."]))


def _everywhere(context: Context, change: Change) -> Change:
    def confirm() -> Task[Sequence[str]]:
        behind = yield from lock.await_ledger(context)
        return [f"{record.name} follows when it can be reached again." for record in behind]

    return replace(change, confirm=confirm)


def endorse(context: Context, key: bytes) -> Task[None]:
    """Before a rotation hands it out, so that operators still know the switches afterwards."""
    old = context.key
    yield from perform(Endorse(fingerprint(old), fingerprint(key), endorsement(old, key)), context)
    late = "The ledger has not come here in time."
    yield from context.wait(lambda: context.ledger.endorsements.chain(fingerprint(key)), 5, late)
    yield from lock.await_ledger(context)


@operation(RunsOn.LEADER, public=False, level=2)
def enter_endorsement(request: Endorse, context: Context) -> Change:
    steps = *context.ledger.endorsements.steps, Endorsement(request.by_key, request.of_key, request.certificate)
    revision = context.ledger.revision(ENDORSEMENTS.name, "")
    return propose(context, context.ledger.next_entry(put(Endorsements(steps[-MAX_ENDORSEMENTS:]), revision)), [])
