"""What an apply does beyond what the ledger shows: rows, links that flap, spine flags, and agent.toml that wins."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..core.allocator.turns import cable_at, with_ports_down
from ..core.api.between_agents import SitePreview
from ..core.decision.forecast import rules_of, would_be_top_spine
from ..core.model.ledger import Ledger
from ..core.model.port_settings import FLAPPING
from ..core.model.records import PeerType, PortState, SwitchRecord, describe
from ..core.model.site import PortRule, Turn
from ..core.model.site_changes import same
from ..core.model.site_rules import entries_of, narrowed, rule_for
from ..core.model.text import some
from ..core.topology.service import Client, Kind
from .local_changes import row_lines
from .operations import Change


def with_site_effects(
    change: Change, before: Ledger, after: Ledger, records: list[SwitchRecord], previews: Mapping[str, SitePreview]
) -> Change:
    by_chassis = {record.chassis_id: record for record in records}
    written = {
        Turn(key, row.row.partition("|")[2]): row.fields
        for key, preview in previews.items()
        for row in preview.changes
        if row.row.startswith("PORT|")
    }
    flapping, mismatched = _flapping(by_chassis, written)
    details = [*_notes(before, after, records, previews), *flapping]
    for record in (record for record in records if record.chassis_id in previews):
        when = "" if record.configuration.managed else ", once it is resumed"
        details += row_lines(f"These rows change on {record.name}{when}:", previews[record.chassis_id].changes)
    if change.forecast is None:
        return replace(change, details=details)

    reassigned = {(record.chassis_id, port) for record in records for port in _reassigned(record, before, after)}
    ports = (port for record in change.forecast.after.values() for port in record.ports)
    has_edge = any(port.link and port.link.peer.type is PeerType.EDGE for port in ports)

    def intended(client: Client) -> bool:
        """As for the commands that give one port a role."""
        return (
            client.ports <= reassigned if client.kind is Kind.SERVER else client.kind is Kind.OUTSIDE and not has_edge
        )

    forecast = replace(change.forecast, after=with_ports_down(change.forecast.after, mismatched))
    return replace(change, details=details, forecast=forecast, intended=intended)


def _reassigned(record: SwitchRecord, before: Ledger, after: Ledger) -> list[str]:
    old, new = rules_of(record, before), rules_of(record, after)
    return [port for port, rule in new.items() if rule.use != old.get(port, PortRule(port)).use]


def _flapping(
    records: Mapping[str, SwitchRecord], written: Mapping[Turn, Mapping[str, str]]
) -> tuple[list[str], set[Turn]]:
    """Lines on the links that go down, and the ends of those that will not come back."""

    def value(end: Turn, field: str) -> str | None:
        port = records[end.chassis_id].port.get(end.port) if end.chassis_id in records else None
        now = getattr(port, field) if port else None
        return written.get(end, {}).get(field) or (None if now in (None, "auto") else str(now))

    lines: dict[frozenset[Turn], str] = {}
    mismatched: set[Turn] = set()
    for end in (end for end, fields in written.items() if fields.keys() & FLAPPING):
        record = records[end.chassis_id]
        port = record.port.get(end.port)
        if port is None or port.link is None or port.state is not PortState.UP:
            continue
        cable = cable_at(record, port)
        differing = [field for field in ("speed", "fec") if len({value(each, field) for each in cable} - {None}) > 1]
        mismatched |= cable if differing else set()
        effect = f"stays down, since its ends will differ in {' and '.join(differing)}" if differing else "flaps"
        lines.setdefault(cable, f"  {record.name}:{port.name} to {describe(port.link.peer)} {effect}.")
    head = "These links go down in turn, at most one switch's at a time. Whoever has no other loses traffic meanwhile:"
    return [head, *lines.values()] if lines else [], mismatched


def _notes(
    before: Ledger, after: Ledger, records: list[SwitchRecord], previews: Mapping[str, SitePreview]
) -> Iterator[str]:
    site = after.site
    for record in records:
        if (is_top := would_be_top_spine(record, site)) != would_be_top_spine(record, before.site):
            yield f"{record.name} {'becomes' if is_top else 'is no longer'} a top spine."
        entries = entries_of(site, record.subject)
        own = {rule.ports: rule.use for rule in record.own_rules if rule.role}
        if kept := [port for port, use in own.items() if rule_for(entries, port).use != use]:
            yield (
                f"The agent.toml of {record.name} has another role for {some(kept)}, and that wins. "
                "Apply an export first, or take it out with `fabricctl edge remove` or `fabricctl port include`."
            )
        if preview := previews.get(record.chassis_id):
            for field in sorted({each.field for each in preview.unsupported}):
                ports = some([each.port for each in preview.unsupported if each.field == field])
                yield f"{record.name} does not report that {field} as supported on {ports}, so it is not written."
        elif not same(narrowed(before.site, record.subject), narrowed(site, record.subject)):
            yield f"{record.name} cannot be asked which of its rows change."
    present = {entry.name for record in records for entry in entries_of(site, record.subject)}
    if absent := [entry.name for entry in site.switches if entry.name not in present]:
        yield f"No switch is {some(absent, 20)} yet. What is declared for it holds when it comes."
