"""Changing the ledger: the forecast of an entry or an epoch, its commit, and the wait until switches follow it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..core.allocator.reservations import is_applied
from ..core.allocator.turns import cable_at, with_ports_down
from ..core.decision.forecast import Forecast, following, forecast, redeclared, rolled, settled
from ..core.model.checks import edge_conflict
from ..core.model.entries import LedgerEntry
from ..core.model.errors import Pending, Refused
from ..core.model.ledger import Ledger
from ..core.model.ledger_lines import ledger_lines
from ..core.model.reasons import ReasonCode
from ..core.model.records import PeerType, RowsState, SwitchRecord, SwitchState
from ..core.model.site import Turn
from ..core.model.site_changes import same
from ..core.model.site_rules import narrowed
from ..core.model.text import natural, some
from .context import Context
from .operations import Change, Task

EFFECT_TIMEOUT = 90.0  # a new lease restarts BGP


def propose(context: Context, entry: LedgerEntry, lines: Sequence[str]) -> Change:
    """For an operation on the leader."""
    return ledger_change(context, context.ledger.after(entry), lines, partial(_commit, context, entry))


def ledger_change(
    context: Context, after: Ledger, lines: Sequence[str], commit: Callable[[], Task[Sequence[str]]]
) -> Change:
    """`after` is a copy of the ledger as `commit` will leave it."""
    view, records = context.view, context.views().records
    before = view.ledger and settled(view.ledger.after(), view, records)
    after = settled(after, view, records)
    _require_room(before, after)
    _require_edges_kept([redeclared(record, before, after) for record in records.values()], before, after)
    names = {key: record.name for key, record in records.items()}
    at_once = forecast(records, before, after)
    before, after = before and rolled(before, records), rolled(after, records)
    in_the_end = forecast(records, before, after)
    in_the_end = replace(in_the_end, after=with_ports_down(in_the_end.after, _left_behind(records, at_once)))
    differences = [line for line in (ledger_lines(before, after, names) if before else ()) if line not in lines]
    redeclaring = _redeclaring(records, before, after) if before else []
    if redeclaring:
        differences.append(
            f"This changes what is declared for {some(sorted((names[key] for key in redeclaring), key=natural), 50)}."
        )
    if filtering := [each.name for key, each in in_the_end.before.items() if each.scope != in_the_end.after[key].scope]:
        differences.append(f"The filters of servers and edges follow on {some(sorted(filtering, key=natural), 50)}.")
    awaited = {*redeclaring, *(record.chassis_id for record in at_once.changed())}
    confirm = partial(_confirm, context, [key for key in records if key in awaited], at_once, in_the_end)
    return Change([*lines, *differences], commit, confirm, in_the_end)


def _left_behind(records: dict[str, SwitchRecord], at_once: Forecast) -> Iterator[Turn]:
    """The ends of links that get new numbers which a paused or stopped agent will not write. A roll waits for those."""
    for key, record in records.items():
        if record.state is SwitchState.UNREACHABLE or not record.configuration.managed:
            for port in record.ports:
                old, new = port.link, at_once.after[key].port[port.name].link
                if old and new and old.to_switch and (old.address_v4, old.peer_asn) != (new.address_v4, new.peer_asn):
                    yield from cable_at(record, port)


def _redeclaring(records: dict[str, SwitchRecord], before: Ledger, after: Ledger) -> list[str]:
    if before.site == after.site:
        return []
    sites = (
        (key, narrowed(before.site, each.subject), narrowed(after.site, each.subject)) for key, each in records.items()
    )
    return [key for key, old, new in sites if not same(old, new)]


def _require_room(before: Ledger | None, after: Ledger) -> None:
    def without_ipv6(ledger: Ledger | None) -> set[str]:
        leases = ledger.leases.values() if ledger and ledger.settings.ipv6 else ()
        return {lease.chassis_id for lease in leases if not lease.subnet_v6}

    if left_out := without_ipv6(after) - without_ipv6(before):
        names = some(sorted(after.leases[key].name for key in left_out))
        raise Refused(f"pool_v6 {after.settings.pool_v6} has no /64 left for {names}. Set a larger pool_v6.")


def edge_obstacle(addresses: Sequence[str], asn: int | None, ledger: Ledger) -> str | None:
    if pool := ledger.settings.pool_holding(addresses):
        return f"its address lies in the fabric's pool {pool}"
    return edge_conflict(addresses, asn, ledger.leases.values())


def _require_edges_kept(records: list[SwitchRecord], before: Ledger | None, after: Ledger) -> None:
    for record in records:
        for link in (port.link for port in record.ports if port.link and port.link.peer.type is PeerType.EDGE):
            if (now := edge_obstacle(link.addresses, link.peer_asn, after)) and not (
                before and edge_obstacle(link.addresses, link.peer_asn, before)
            ):
                edge = f"{record.name}:{link.port} ({', '.join(link.addresses)})"
                raise Refused(f"The edge of {edge} would stop working: {now}. Change or remove that edge first.")


def _commit(context: Context, entry: LedgerEntry) -> Task[Sequence[str]]:
    ledger = context.ledger
    expected = ledger.hash_after(entry)
    context.agent.propose(entry)
    in_doubt = Pending("The change was not committed in time, though it may be yet. Look before you try again.")
    yield from context.wait(lambda: ledger.position.length > entry.index, 5, in_doubt)
    if (found := ledger.hash_at(entry.index + 1)) is None:
        raise in_doubt
    if found != expected:
        raise Refused("Another change came first, and this one was not made. Try again.")
    return ()


def _confirm(context: Context, concerned: list[str], at_once: Forecast, in_the_end: Forecast) -> Task[Sequence[str]]:
    awaited = [key for key in concerned if at_once.after[key].lease]
    deadline = context.now + EFFECT_TIMEOUT
    while True:
        if context.view.record.chassis_id in context.ledger.removed:  # it will hear no more
            return ()
        records = context.views().records
        ledger = settled(context.ledger.after(), context.view, records)
        behind = [records[key] for key in awaited if key in records and not _follows(records[key], ledger)]
        late = [r for r in behind if r.state is not SwitchState.UNREACHABLE and r.configuration.managed]
        if not late:
            break
        if stuck := [record for record in late if _is_stuck(record) or context.now >= deadline]:
            why = stuck[0].reason.message if stuck[0].reason else "`fabricctl status` says more."
            raise Pending(f"The change is in the ledger, but is pending on {some([r.name for r in stuck])}. {why}")
        yield from context.sleep(max(0.05, context.agent.pace))
    pending = [f"{record.name} follows when it {_returns(record)}." for record in behind]
    leases = {key: record.lease for key, record in at_once.after.items()}
    if rolling := [
        r.name for r in in_the_end.changed() if in_the_end.after[r.chassis_id].lease != leases[r.chassis_id]
    ]:
        pending.append(f"The change rolls through {some(rolling)} in turn; `fabricctl status` shows how far.")
    return pending


def _follows(record: SwitchRecord, ledger: Ledger) -> bool:
    if record.chassis_id not in ledger.leases:  # a later command has removed it
        return True
    is_current = record.group == ledger.position.group and has_read_site(record, ledger)
    return is_current and following(record, ledger) is record and is_applied(record)


def has_read_site(record: SwitchRecord, ledger: Ledger) -> bool:
    """Whether it has applied all of the site that need not wait for a turn."""
    waits = any(port.wants_turn for port in record.ports)
    return ((record.site_read if waits else record.site_revision) or 0) >= ledger.site.revision


def _is_stuck(record: SwitchRecord) -> bool:
    codes = ReasonCode.DISK_ERROR.code, ReasonCode.UPGRADE_REQUIRED.code
    return record.says(*codes) or record.configuration.state is RowsState.CONFLICT


def _returns(record: SwitchRecord) -> str:
    return "can be reached again" if record.state is SwitchState.UNREACHABLE else "is resumed"
