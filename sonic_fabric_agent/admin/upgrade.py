"""Which release each switch runs, and raising the fabric's feature level."""

from ..core.allocator.raft import chassis_of
from ..core.api.requests import FinalizeUpgrade
from ..core.api.views import GetUpgradeStatus, SwitchRelease, UpgradeStatus
from ..core.decision.policies import FILTERING_LEVEL
from ..core.model.errors import Refused
from ..core.model.records import SwitchRecord, SwitchState
from ..core.model.text import natural, some
from .context import Context
from .filter_preview import filtering_lines
from .ledger_changes import propose
from .operations import Change, RunsOn, Task, operation

# What each level brings, for the preview.
CHANGES = {
    2: (
        "Every switch moves the ledger from its state file to a file of its own, and keeps both that and the Raft "
        "journal short with snapshots.",
        "The site file can then be applied, and `edge`, `port exclude` and `pin` edit the site in the ledger.",
        "Release 0.1 can then no longer be installed again, and a switch that comes with it is held.",
    ),
}


@operation(RunsOn.ASKED, level=2)
def upgrade_status(request: GetUpgradeStatus, context: Context) -> UpgradeStatus:
    views, ledger, deciding = context.views(), context.view.ledger, _deciding(context)
    switches = []
    for switch in views.fabric().switches:
        record, reachable = views.records[switch.chassis_id], switch.state is not SwitchState.UNREACHABLE
        versions = switch.agent_version, switch.sonic_version, record.level if record.boot else None
        switches.append(SwitchRelease(switch.name, switch.chassis_id, reachable, *versions))
    all_heard = all(record.state is not SwitchState.UNREACHABLE for record in deciding)
    supported = min((record.level for record in deciding), default=None) if all_heard else None
    return UpgradeStatus(ledger.level if ledger else None, supported, tuple(switches))


@operation(RunsOn.LEADER, level=2)
def finalize(request: FinalizeUpgrade, context: Context) -> Task[Change]:
    ledger, deciding = context.ledger, _deciding(context)
    newest = max(record.level for record in deciding)
    if newest <= ledger.level:
        return Change([f"The fabric is at level {ledger.level} already, the highest that its switches support."])
    reachable = [record for record in deciding if record.state is not SwitchState.UNREACHABLE]
    level, obstacles = min(record.level for record in reachable), []
    if level <= ledger.level:
        obstacles.append(f"Upgrade these switches first: {_names([r for r in reachable if r.level <= ledger.level])}.")
    if missing := [record for record in deciding if record.state is SwitchState.UNREACHABLE]:
        obstacles.append(
            f"These switches cannot be reached, so their release is not known: {_names(missing)}. "
            "Bring them back, or run `fabricctl remove` for those that are gone."
        )
    if obstacles:
        raise Refused(" ".join([f"The fabric stays at level {ledger.level}.", *obstacles]))
    lines = [f"Raise the fabric from level {ledger.level} to level {level}. This cannot be undone."]
    lines += [line for step in range(ledger.level + 1, level + 1) for line in CHANGES.get(step, ())]
    if held := [record for record in context.views().reachable() if record.level < level]:
        lines.append(f"These switches have no lease, and are held until they are upgraded: {_names(held)}.")
    lines += (yield from filtering_lines(context, reachable)) if ledger.level < FILTERING_LEVEL else []
    return propose(context, context.ledger.next_entry(level=level), [*lines, "No address changes, and no link."])


def _deciding(context: Context) -> list[SwitchRecord]:
    """The switches that must support a level before the fabric has it: those with a lease or a vote."""
    view, records = context.view, context.views().records
    if view.ledger is None:
        return list(records.values())
    status = view.leader.raft_status if view.leader else None
    voters = set(map(chassis_of, status.voters if status else ()))
    return [
        record for chassis_id, record in records.items() if chassis_id in view.ledger.leases or chassis_id in voters
    ]


def _names(records: list[SwitchRecord]) -> str:
    return some(sorted((record.name for record in records), key=natural), 50)
