"""Changing a site as commands do: a port's role, a pin, a replaced switch."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import pairwise

from .port_settings import declared_fields
from .site import Place, PortEdit, PortRule, Role, Site, SwitchRule
from .site_parsers import ports_text, read_switch_name, spans_of
from .site_rules import (
    FACTORY_NAME,
    Subject,
    entries_of,
    entry_of,
    given,
    is_top_spine,
    merged,
    name_in,
    rule_for,
    with_use,
)
from .text import natural


def in_order(site: Site) -> Site:
    """The one form of a site, so that two compare equal however their files were arranged."""
    entries = (
        replace(entry, ports=tuple(sorted(filter(given, entry.ports), key=lambda rule: spans_of(rule.ports))))
        for entry in site.switches
    )
    switches = sorted(entries, key=lambda entry: (not entry.is_glob, natural(entry.name)))
    groups = sorted(site.server_groups, key=lambda group: natural(group.name))
    return replace(site, switches=tuple(switches), server_groups=tuple(groups))


def same(one: Site, other: Site) -> bool:
    return replace(one, revision=0) == replace(other, revision=0)


def revised(new: Site, old: Site) -> Site:
    return replace(in_order(new), revision=old.revision + 1)


def entry_for(site: Site, switch: Subject, shared_names: Collection[str] = ()) -> SwitchRule:
    """Its entry, or an empty one that would be its alone. `shared_names` are those that several switches have."""
    if entry := entry_of(site, switch):
        return entry
    name = name_in(site, switch)
    try:
        is_plain = read_switch_name(name) == name and ":" not in name and not SwitchRule(name).is_glob
    except ValueError:
        is_plain = False
    is_own = is_plain and name != FACTORY_NAME and name not in shared_names and name not in site.by_name
    return SwitchRule(name if is_own else switch.chassis_id)


def with_entries(site: Site, entries: Iterable[SwitchRule]) -> Site:
    """An entry that says nothing is left out."""
    by_name = site.by_name | (new := {entry.name: entry for entry in entries})
    kept = (entry for name, entry in by_name.items() if name not in new or entry != SwitchRule(name))
    return in_order(replace(site, switches=tuple(kept)))


def with_edits(site: Site, switch: Subject, entry: SwitchRule, edits: Iterable[PortEdit]) -> SwitchRule:
    """The switch's entry once it has taken these."""
    globs = [each for each in entries_of(site, switch) if each.is_glob]
    for edit in edits:
        old = next((rule for rule in entry.ports if rule.ports == edit.port), PortRule(edit.port))
        rest = replace(entry, ports=tuple(rule for rule in entry.ports if rule is not old))
        is_implied = rule_for([*globs, rest], edit.port).use == (edit.role, edit.peers) and old.role is not edit.role
        new = with_use(old, None, ()) if is_implied else with_use(old, edit.role, edit.peers)
        if rule_for([*globs, entry], edit.port).use != (edit.role, edit.peers):
            entry = replace(rest, ports=(*rest.ports, *([new] if given(new) else [])))
    return entry


def as_edits(rules: Iterable[PortRule]) -> tuple[PortEdit, ...]:
    """The roles that an agent.toml gives, each to one port."""
    return tuple(PortEdit(0, rule.ports, *rule.use) for rule in rules if rule.role not in (None, Role.AUTO))


def with_settings(site: Site, switch: Subject, entry: SwitchRule, rules: Iterable[PortRule]) -> SwitchRule:
    """The switch's entry once it gives these single ports their settings."""
    globs, own = [each for each in entries_of(site, switch) if each.is_glob], {rule.ports: rule for rule in entry.ports}
    for rule in (with_use(rule, None, ()) for rule in rules):
        if not declared_fields(rule).items() <= declared_fields(rule_for([*globs, entry], rule.ports)).items():
            own[rule.ports] = merged(rule.ports, (own.get(rule.ports, rule), rule))
    return replace(entry, ports=tuple(own.values()))


def flattened(site: Site, switch: Subject) -> SwitchRule:
    """An entry that says by itself all that the switch's globs and entry say together."""
    entries, own = entries_of(site, switch), entry_of(site, switch)
    spans = [span for entry in entries for rule in entry.ports for span in spans_of(rule.ports)]
    bounds = sorted({bound for first, last in spans for bound in (first, last + 1)})
    rules = (
        replace(rule_for(entries, f"Ethernet{first}"), ports=ports_text((first, end - 1)))
        for first, end in pairwise(bounds)
    )
    pin = own.pin if own else None
    return SwitchRule(switch.chassis_id, None, is_top_spine(entries), pin, tuple(filter(given, rules)))


def in_places(site: Site, places: Iterable[Place], hostnames: Mapping[str, str]) -> Site:
    """A site from a file, in which each switch that was replaced stands for its successor."""
    for place in places:
        if place.name is None or place.chassis_id in site.by_chassis:
            continue
        entry = next((site.by_chassis[old] for old in place.formerly if old in site.by_chassis), None)
        entry = entry or site.by_name.get(place.name)
        if entry is None and hostnames.get(place.chassis_id) in site.by_name:
            continue  # the file has gone over to the successor's own name
        if entry is None or entry.chassis_id in (None, *place.formerly):
            site = handed_to(site, entry or SwitchRule(place.name), place)
    return site


def handed_to(site: Site, entry: SwitchRule, place: Place) -> Site:
    """The entry becomes that of the switch in `place`, which gives up any that it had."""
    had = site.by_chassis.get(place.chassis_id)
    rest = replace(site, switches=tuple(each for each in site.switches if each.name != entry.name and each is not had))
    if ":" in entry.name:
        entry = replace(entry, name=place.chassis_id, chassis=None)
    else:
        entry = replace(entry, chassis=place.chassis_id)
    flag = True if place.top_spine and entry.top_spine is None else entry.top_spine
    return with_entries(rest, [replace(entry, top_spine=flag)])


def for_joining(site: Site, guests: Sequence[Subject], host: Site, hosts: Sequence[Subject]) -> Site:
    """A site in a form that means the same beside another fabric's, and says nothing of that fabric's switches."""
    taken = host.by_name.keys() | {switch.hostname for switch in hosts}
    foreign = {glob.name for glob in site.globs if host.by_name.get(glob.name) != glob}
    names = [name_in(host, switch) for switch in hosts]
    clashing = {name for name in foreign if name in taken or any(fnmatchcase(other, name) for other in names)}
    entries = {entry.name: entry for entry in site.switches if entry.name not in clashing | taken}
    for switch in guests:
        own, name = entry_of(site, switch), name_in(site, switch)
        is_meant_there = bool(_globs(host, name) - _globs(site, name)) and bool(entries_of(site, switch))
        if name in taken or is_meant_there or _globs(site, name) & clashing:
            entries.pop(own.name if own else "", None)
            if name in host.by_name or entries_of(site, switch):
                entries[switch.chassis_id] = flattened(site, switch)
    return replace(site, switches=tuple(entries.values()))


def _globs(site: Site, name: str) -> set[str]:
    return {glob.name for glob in site.globs if fnmatchcase(name, glob.name)}


def joined(host: Site, guest: Site) -> Site:
    """Where both declare a thing, the host's stands."""
    groups = {group.name: group for group in (*guest.server_groups, *host.server_groups)}
    switches = tuple((guest.by_name | host.by_name).values())
    return in_order(
        replace(host, dhcp=host.dhcp or guest.dhcp, server_groups=tuple(groups.values()), switches=switches)
    )
