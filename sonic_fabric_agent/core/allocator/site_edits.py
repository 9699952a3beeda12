"""Entering in the site the roles that commands have given to ports, perhaps while there was no quorum."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from ..model.ledger import Ledger
from ..model.objects import Edit, put
from ..model.records import SwitchRecord
from ..model.site import Site, SwitchRule
from ..model.site_changes import as_edits, entry_for, revised, same, with_edits, with_entries, with_settings
from ..model.site_rules import rules_in_force


def own_entry(site: Site, record: SwitchRecord, records: Iterable[SwitchRecord]) -> SwitchRule:
    names = Counter(each.name for each in records)
    return entry_for(site, record.subject, {record.name} if names[record.name] > 1 else ())


def with_untaken(ledger: Ledger, records: list[SwitchRecord]) -> Site:
    """The site with these switches' edits."""
    site = ledger.site
    for record in records:
        if edits := ledger.untaken(record.chassis_id, record.edits):
            site = with_entries(site, [with_edits(site, record.subject, own_entry(site, record, records), edits)])
    return site


def with_own_rules(site: Site, record: SwitchRecord, records: list[SwitchRecord]) -> Site:
    """The site with all that the switch's agent.toml says of ports."""
    if not record.own_rules:
        return site
    entry = with_edits(site, record.subject, own_entry(site, record, records), as_edits(record.own_rules))
    rules = rules_in_force((), (), record.own_rules, tuple(record.port)).values()
    return with_entries(site, [with_settings(site, record.subject, entry, rules)])


def all_declared(ledger: Ledger, records: list[SwitchRecord]) -> Site:
    """The site, with the pending edits and the port rules of each agent.toml."""
    leased = [record for record in records if record.chassis_id in ledger.leases]
    site = with_untaken(ledger, leased)
    for record in leased:
        site = with_own_rules(site, record, leased)
    return site


def marking_taken(ledger: Ledger, records: Iterable[SwitchRecord]) -> list[Edit]:
    """What tells these switches to drop their edits."""
    return [
        put(replace(ledger.place(record.chassis_id), taken=edits[-1].serial))
        for record in records
        if (edits := ledger.untaken(record.chassis_id, record.edits))
    ]


def putting(site: Site, ledger: Ledger) -> list[Edit]:
    return [] if same(site, ledger.site) else [put(revised(site, ledger.site))]


def site_edits(ledger: Ledger, members: list[SwitchRecord]) -> list[Edit]:
    taken = marking_taken(ledger, members)
    return [*putting(with_untaken(ledger, members), ledger), *taken] if taken else []
