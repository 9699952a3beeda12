"""Changing the fabric's settings."""

from collections.abc import Mapping
from dataclasses import replace

from ..config.parsers import plain_key
from ..config.schema import FABRIC_KEYS
from ..core.allocator.grants import converts, to_roll
from ..core.allocator.rollout import ROLL_GAP, widest_step
from ..core.api.requests import ChangeSettings
from ..core.model.checks import check_settings
from ..core.model.errors import BadInput, Refused
from ..core.model.ledger import Ledger
from ..core.model.ledger_lines import settings_moves
from ..core.model.levels import FIRST_WITH_FRRCFGD, supports_frrcfgd
from ..core.model.objects import put
from ..core.model.reasons import BAD_LINK, ReasonCode
from ..core.model.records import SwitchRecord, describe
from ..core.model.settings import Settings
from ..core.model.text import as_text, natural, printable, some
from ..core.model.types import Manager
from ..core.topology.redundancy import cut_off_without
from .context import Context
from .ledger_changes import propose
from .operations import Change, RunsOn, operation


@operation(RunsOn.LEADER, exclusive=True)
def change_settings(request: ChangeSettings, context: Context) -> Change:
    ledger = context.ledger
    if (new := changed_settings(ledger, request.values, append=request.append)) == ledger.settings:
        return Change(["The settings are so already."])
    entry = ledger.next_entry(put(new))
    return propose(context, entry, settings_lines(context, ledger.after(entry)))


def settings_lines(context: Context, after: Ledger) -> list[str]:
    old, new, members = context.ledger.settings, after.settings, context.views().reachable()
    lines = [f"Change {settings_moves(old, new)}."]
    if (old.pools_v4, old.loopback_pools, old.pool_v6) != (new.pools_v4, new.loopback_pools, new.pool_v6):
        lines.append("Pools apply to new leases.")
    if new.manager is Manager.FRRCFGD and old.manager is not Manager.FRRCFGD:
        _require_frrcfgd(list(context.views().records.values()))
    if converting := [record.name for record, lease in to_roll(after, members) if converts(record, lease)]:
        lines.append(
            f"Each of these is drained, restarts BGP under {new.manager}, and is undrained: {some(converting, 50)}. "
            "A server or an edge with no other switch loses its sessions meanwhile."
        )
    if new.bfd and not old.bfd and (unable := [record.name for record in members if not record.can_bfd]):
        lines.append(
            f"BFD needs frrcfgd at both ends, so the links of these go without it for now: {some(unable, 50)}."
        )
    if new.auto_drain != old.auto_drain:
        lines += _auto_drain_lines(members, new.auto_drain)
    if rolling := [record for record, _ in to_roll(after, members)]:
        width = widest_step(len(members))
        many = "one switch" if width == 1 else f"up to {width} switches of different failure domains"
        lines.append(f"BGP sessions are reset on {many} at a time, {ROLL_GAP:g} s or more apart.")
        if racks := {rack.name for record in rolling for rack in cut_off_without([record], members, all_cables=True)}:
            lines.append(f"These racks have a single path, and lose it for a moment: {some(sorted(racks))}.")
    return lines


def _auto_drain_lines(members: list[SwitchRecord], is_on: bool) -> list[str]:
    codes = BAD_LINK if is_on else (ReasonCode.AUTO_DRAINED.code,)
    ends = ((record, port, port.link) for record in members for port in record.ports if port.says(*codes))
    cables = {" to ".join(sorted((f"{r.name}:{p.name}", describe(link.peer)))) for r, p, link in ends if link}
    effect = "are drained, as far as that is safe" if is_on else "carry traffic again"
    return [f"These bad links {effect}: {some(sorted(cables, key=natural), 50)}."] if cables else []


def _require_frrcfgd(records: list[SwitchRecord]) -> None:
    if old := [f"{each.name} ({each.sonic_version})" for each in records if not supports_frrcfgd(each.sonic_version)]:
        raise Refused(
            f"frrcfgd needs SONiC {FIRST_WITH_FRRCFGD} or later, since earlier YANG models reject its rows. "
            f"Upgrade these switches first: {some(old, 50)}."
        )


def changed_settings(ledger: Ledger, values: Mapping[str, str], *, append: bool = False) -> Settings:
    settings = ledger.settings
    for spelling, text in values.items():
        key = plain_key(spelling)
        if key not in FABRIC_KEYS:
            raise BadInput(f"{printable(spelling, 60)!r} is not a setting. Use one of: {', '.join(FABRIC_KEYS)}.")
        value = f"{as_text(getattr(settings, key))}, {text}" if append else text
        try:
            settings = replace(settings, **{key: FABRIC_KEYS[key].parser(value)})
        except ValueError as fix:
            raise BadInput(f"{key} cannot be {printable(value, 200)!r}. {fix}") from None
    try:
        check_settings(settings)
    except ValueError as fix:
        raise BadInput(str(fix)) from None
    if holder := next((lease for lease in ledger.taken() if lease.asn == settings.server_asn), None):
        raise Refused(f"ASN {settings.server_asn} is leased to {holder.name}.")
    return settings
