"""Changing one switch's agent.toml and state, which outlast a reboot and need no quorum."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from ..config.editor import edited
from ..config.loader import read_settings
from ..config.paths import SETTINGS_FILE
from ..core.api.requests import Command, RowChange
from ..core.decision.forecast import Forecast, caught_up
from ..core.decision.status import port_records
from ..core.model.config import LocalConfig
from ..core.model.errors import NeedsLevel, Pending, Refused
from ..core.model.intent import ApplyResult
from ..core.model.levels import level_of
from ..core.model.local_state import Amendment, EditPort, EndDrain
from ..core.model.reasons import ReasonCode
from ..core.model.records import Link, Peer, PeerType, PortRecord, PortState, SwitchRecord
from ..core.topology.service import Client, Kind
from .context import Context
from .diff import row_changes
from .operations import Change, Task

ROWS_SHOWN = 40
EFFECT_TIMEOUT = 5.0


def change_local_config(
    context: Context, lines: list[str], *amendments: Amendment, port: str | None = None, **settings: object
) -> Change:
    """`port` is the one whose rows the command is about, and None removes a setting."""
    if "paused" not in settings:  # an outdated agent keeps its rows, so only these commands have an effect there
        context.require_current()
    me, before = context.view.record, context.cycle.local_config
    read = context.read_file(SETTINGS_FILE) if settings else None
    data = edited(read, SETTINGS_FILE, settings) if settings else None
    config = before if data is None else read_settings(data)
    if (level := level_of(config)) > 1 and level > context.ledger.level:
        raise NeedsLevel(level)

    edits = [each for each in amendments if isinstance(each, EditPort)]

    def write(data: bytes, refusal: type[Refused]) -> None:
        """A commit may first wait, as for the far end of a cable, and must undo nothing that came meanwhile."""
        if context.read_file(SETTINGS_FILE) not in (read, data):
            raise refusal(f"Something else has just changed {SETTINGS_FILE} on {me.name}. Run this again.")
        context.replace_file(SETTINGS_FILE, data)

    def commit() -> Task[Sequence[str]]:
        if data is not None and not edits:
            write(data, Refused)
        yield from context.run_cycle(*amendments)
        if amendments and (error := context.reconciler.disk_error):
            raise (Refused if data is None or edits else Pending)(f"It is not in effect on {me.name}. {error.message}")
        if data is not None and edits:  # only now, or a power cut could leave the port with no role at all
            write(data, Pending)
            yield from context.run_cycle(*(each for each in amendments if each not in edits))
        return ()

    def confirm() -> Task[Sequence[str]]:
        if config.paused:
            return [] if settings.get("paused") else [f"The rows of {me.name} follow when it is resumed."]
        deadline = context.now + EFFECT_TIMEOUT
        while (plan := context.reconciler.plan(context.agent.preview(context.cycle.local_config, amendments))).writes:
            if context.reconciler.is_waiting:  # each such wait has a limit of its own
                deadline = context.now + EFFECT_TIMEOUT
            elif context.now >= deadline:
                break
            yield
        obstacle = plan.conflict or plan.held_ports.get(port or "")
        if obstacle or plan.writes or context.cycle.observed.busy:
            why = obstacle or context.view.record.reason
            raise Pending(
                f"It is stored on {me.name}, but is pending. {why.message if why else 'Its rows are not written.'}"
            )
        yield from _filters_attached(context)
        if edits and context.view.leader:
            with suppress(Refused):  # it is in effect either way, but a backup should have it
                yield from context.wait(lambda: not context.cycle.local_state.edits, 2, "")
        return ()

    if config.paused:
        note = [] if settings.get("paused") else [f"{me.name} is paused, so no row changes until `fabricctl resume`."]
        return Change([*lines, *note], commit, confirm)
    rows = row_lines("These rows change:", row_changes(context, config, *amendments).changes)
    records = dict(caught_up(context.views().records, context.view.ledger))
    now, then = _as_written(context, _record_with(context, before)), _record_with(context, config, *amendments)
    forecast = Forecast(records | {me.chassis_id: now}, records | {me.chassis_id: then})

    def is_own_rack(client: Client) -> bool:
        return client.kind is Kind.RACK and client.key == me.chassis_id and port is None

    return Change(lines, commit, confirm, forecast, rows, is_own_rack)


def _filters_attached(context: Context) -> Task[None]:
    """Under bgpcfgd they are no rows. A BGP that is down gets them when it is back."""
    filtering, name = context.reconciler.supervision.filtering, context.view.record.name
    late = Pending(f"It is stored on {name}, but is pending. Its bgp service has yet to be given its filters.")
    yield from context.wait(lambda: not (filtering.is_active and filtering.keeper.is_pending), EFFECT_TIMEOUT, late)


def row_lines(head: str, changes: Sequence[RowChange]) -> list[str]:
    rest = [f"  and {len(changes) - ROWS_SHOWN} more rows"] if len(changes) > ROWS_SHOWN else []
    return [head, *(f"  {change}" for change in changes[:ROWS_SHOWN]), *rest] if changes else []


def giving_up(change: Change, context: Context, ports: Collection[str]) -> Change:
    """To take a server's port for another use is to mean that the server loses it."""
    ours = {(context.view.record.chassis_id, port) for port in ports}
    return replace(change, intended=lambda c: change.intended(c) or (c.kind is Kind.SERVER and c.ports <= ours))


def at_both_ends(context: Context, near: Change, far: SwitchRecord, request: Command) -> Change:
    """The far end of a cable is given `request` first."""
    pending: list[str] = []

    def commit() -> Task[Sequence[str]]:
        pending.extend((yield from context.call(far, request)).pending)
        try:
            return (yield from near.commit()) if near.commit else ()
        except Refused as refusal:
            raise Pending(f"It is done on {far.name}. {refusal}") from None

    def confirm() -> Task[Sequence[str]]:
        return [*pending, *((yield from near.confirm()) if near.confirm else ())]

    return replace(near, commit=commit, confirm=confirm)


def _record_with(context: Context, config: LocalConfig, *amendments: Amendment) -> SwitchRecord:
    me, cycle = context.view.record, context.agent.preview(config, amendments)
    plan = context.reconciler.plan(cycle)
    result = ApplyResult(me.configuration, held_ports=plan.held_ports, in_maintenance=plan.in_maintenance)
    reason = (
        ReasonCode.UNCONFIGURED()
        if config.unconfigured
        else None
        if me.says(ReasonCode.UNCONFIGURED.code)
        else me.reason
    )
    return replace(
        me,
        listed=port_records(cycle, result),
        reason=reason,
        drained=config.drained or (me.drained and EndDrain() not in amendments),
    )


def _as_written(context: Context, record: SwitchRecord) -> SwitchRecord:
    """A paused switch's record shows what it has been told, and its links may still carry traffic."""
    cycle = context.cycle
    if not cycle.local_config.paused:
        return record
    far_ends = ((far, port) for far in cycle.others() for port in far.ports if port.link and port.sessions)
    working = {
        str(port.link.peer.port): (far, port)
        for far, port in far_ends
        if port.link and port.link.peer.chassis_id == record.chassis_id
    }

    def as_written(port: PortRecord) -> PortRecord:
        if port.name not in working or port.state is PortState.UP:
            return port
        far, theirs = working[port.name]
        link = port.link or Link(port.name, Peer(PeerType.SWITCH, far.name, far.chassis_id, theirs.name))
        return replace(port, link=link, state=PortState.UP, sessions=theirs.sessions)

    return replace(record.with_ports(map(as_written, record.ports)), drained=cycle.observed.drained)
