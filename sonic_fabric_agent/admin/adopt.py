"""Adopting the switch at the far end of a cable. The key comes last, so one that is cut off half way holds none."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..config.keys import fingerprint
from ..core.api.adoption import LARGEST_PACKAGE, Adopt, Login, Newcomer, Staged, StagePackage
from ..core.api.requests import Replace, Report
from ..core.model.errors import BadInput, Pending, Refused
from ..runtime.installer import Facts, Host, Setup
from . import lock
from .context import Context
from .leases import NOT_SEEN
from .newcomers import newcomer_on, require_adoptable_port
from .operations import Change, RunsOn, Task, operation
from .relaying import perform

JOIN_TIMEOUT = 25.0


@operation(RunsOn.NAMED, level=2)
def adopt(request: Adopt, context: Context) -> Task[Change]:
    context.require_member()
    if request.package:
        _require_digest(request.package)
    if not context.files.keys:
        raise Refused("This switch has no fabric key to give. Run `fabricctl key install`.")
    if (port := context.port(request.port)).far and not _replacing(request, port.far.chassis_id, context):
        return Change([f"{port.far.name} on {context.view.record.name}:{port.name} is a member already."])
    new = yield from newcomer_on(port, context)
    here, name = f"{new.switch}:{new.port}", new.name or "a switch with no name"
    if request.mac and request.mac != new.mac:
        raise Refused(f"The far end of {here} is now {new.mac}, and not {request.mac}. Nothing was changed.")
    _require_not_removed(new.mac, context)
    host = yield from context.ask_installer(lambda ssh: ssh.find(new.port, new.mac), here)
    package = (
        f"package {request.package[:16]}" if request.package else f"the package of {new.switch}, if it has no agent"
    )
    lines = [
        f"Adopt {name} on {here}: MAC {new.mac}, host key {host.fingerprint}.",
        f"  It gets {package}, and the fabric key.",
        *(["  It is flagged as a top spine."] if request.top_spine else []),
        *(["  Its agent may take over what is configured there."] if request.take_over else []),
    ]
    if replacing := _replacing(request, new.mac, context):
        report: Report = yield from perform(replace(replacing, dry_run=True), context)
        lines += [f"  {line}" for line in report.lines if line != NOT_SEEN]
    return Change(lines, partial(_adopt, request, context, new, host))


def _adopt(request: Adopt, context: Context, new: Newcomer, host: Host) -> Task[Sequence[str]]:
    here, login = f"{new.switch}:{new.port}", request.login or Login()
    if not (login.password or login.private_key):
        raise BadInput("Give a password or an SSH key.")
    facts = yield from context.ask_installer(lambda ssh: ssh.inspect(host, login), here)
    _require_adoptable(facts, request, context, here)
    if request.package or not facts.has_agent:
        yield from context.ask_installer(lambda ssh: ssh.install(host, login, facts, request.package), here)
    if replacing := _replacing(request, facts.mac, context):  # before it has the key, so it takes no lease of its own
        yield from perform(replacing, context)
    # Or a rotation or a removal could pass it by, between its getting the key and its being heard.
    yield from lock.acquire(context, "Adopt", force=True)
    try:
        require_adoptable_port(context.port(new.port), context)
        _require_not_removed(facts.mac, context)
        setup = Setup(context.files.keys, _settings(request, context))
        yield from context.ask_installer(lambda ssh: ssh.set_up(host, login, setup), here)
        late = Pending(
            f"The switch on {here} has the key, but its agent does not answer. Run `fabricctl doctor` there."
        )
        yield from context.wait(lambda: _has_joined(context, new.port, facts.mac), JOIN_TIMEOUT, late)
    finally:
        lock.release(context)
    return []


def _settings(request: Adopt, context: Context) -> dict[str, object]:
    counts = [record.top_spine_count for record in context.views().reachable() if record.top_spine]
    flag = {"top_spine": True, "top_spine_count": max(counts, default=2)}
    return {**(flag if request.top_spine else {}), **({"take_over": True} if request.take_over else {})}


def _has_joined(context: Context, port: str, mac: str) -> bool:
    """One that is held, as for its level or its MAC, has still been adopted."""
    streams = context.port(port).streams
    return bool(streams) and (mac in context.view.graph.boot_of or context.port(port).held)


def _require_not_removed(mac: str, context: Context) -> None:
    if context.cycle.is_removed(mac):
        raise Refused(f"{mac} was removed from the fabric, and gets no key until `fabricctl admit` or `purge`.")


def _require_adoptable(facts: Facts, request: Adopt, context: Context, here: str) -> None:
    _require_not_removed(facts.mac, context)
    ledger, ours = context.view.ledger, [*map(fingerprint, context.files.keys)]
    is_known = facts.key in (None, *ours) or (ledger and facts.mac in ledger.leases)
    if not (is_known or request.force):
        raise Refused(
            f"The switch on {here} has key {facts.key} and no lease here, so it may belong to another fabric. "
            "Give --force to take it."
        )
    if facts.is_bridged and not request.take_over:
        raise Refused(
            f"The switch on {here} has that port in a VLAN, as SONiC's l2 preset does. "
            "Give --take-over to let its agent clear the preset."
        )


def _replacing(request: Adopt, mac: str, context: Context) -> Replace | None:
    """None also if an earlier try has got that far."""
    if not request.replace:
        return None
    ledger, old = context.ledger, request.replace
    return (
        None if ledger.removed_named(old) and mac in ledger.leases else Replace(old, mac, request.force, by=request.by)
    )


def _require_digest(digest: str) -> None:
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise BadInput("A package is named by its SHA-256, in lower case.")


@operation(RunsOn.NAMED, changes=True, level=2)
def stage(request: StagePackage, context: Context) -> Task[Staged]:
    _require_digest(request.digest)
    if request.offset + len(request.data) > LARGEST_PACKAGE:
        raise BadInput(f"A package has at most {LARGEST_PACKAGE >> 20} MB.")
    part = request.digest, request.offset, request.data
    return Staged((yield from context.ask_installer(lambda ssh: ssh.stage(*part), context.view.record.name)))
