"""The site file: exporting it, checking one against the fabric, and applying one."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..core.allocator.site_edits import all_declared, marking_taken, own_entry, with_untaken
from ..core.api.between_agents import HandOver, PreviewSite, SitePreview
from ..core.api.requests import ApplySite, CheckSite, GetSite, Mistake, SiteCheck, SiteExport
from ..core.decision.forecast import settled
from ..core.model.errors import BadInput, Refused
from ..core.model.ledger import Ledger
from ..core.model.ledger_lines import settings_moves
from ..core.model.local_state import Suppose
from ..core.model.objects import PLACE, SITE, TURNS, Edit, delete, put
from ..core.model.reasons import ReasonCode
from ..core.model.records import SwitchRecord, SwitchState
from ..core.model.settings import Settings
from ..core.model.site import Site
from ..core.model.site_changes import in_order, in_places, revised, same, with_entries
from ..core.model.site_checks import site_mistakes
from ..core.model.site_document import site_lines
from ..core.model.site_rules import entries_of, is_top_spine, narrowed
from ..core.model.text import some
from ..wire.convert import encode
from .context import Context
from .diff import row_changes
from .ledger_changes import has_read_site, propose
from .operations import Change, RunsOn, Task, gather, operation
from .roles import to_hand_over
from .settings import changed_settings, settings_lines
from .site_checks import fabric_mistakes, switches_behind, unsupported_values
from .site_effects import with_site_effects

MAX_BYTES = 1 << 20  # as the ledger stores it
MAX_LINES = 200


@operation(RunsOn.ASKED, level=2)
def export(request: GetSite, context: Context) -> SiteExport:
    records = _leased(context)
    unheard = tuple(record.name for record in records if not record.boot or record.level == 1)
    return SiteExport(context.ledger.settings, _exported(context.ledger, records), unheard)


@operation(RunsOn.ASKED, level=2)
def check_site(request: CheckSite, context: Context) -> Task[SiteCheck]:
    draft = yield from _drafted(request.site, request.settings, context)
    ledger, records = context.ledger, _leased(context)
    if draft.mistakes:
        return SiteCheck(draft.mistakes[:MAX_LINES], ())
    differences = [f"The file changes {moves}."] if (moves := settings_moves(ledger.settings, draft.settings)) else []
    # A flag that is only in agent.toml may be in the file or not.
    ours, theirs = (_with_flags(site, records) for site in (all_declared(ledger, records), draft.site))
    differences += site_lines(ours, theirs)
    differences += switches_behind(ledger, records)
    return SiteCheck((), tuple(differences[:MAX_LINES]))


@operation(RunsOn.LEADER, exclusive=True, level=2)
def apply_site(request: ApplySite, context: Context) -> Task[Change]:
    draft = yield from _drafted(request.site, request.settings, context)
    yield from context.wait(lambda: context.view.may_propose, 3, ReasonCode.NO_QUORUM().message)
    if draft.mistakes:
        raise BadInput(" ".join(f"{'.'.join(each.path)}: {each.message}" for each in draft.mistakes[:5]))
    ledger, records = context.ledger, _leased(context)
    if same(draft.site, _exported(ledger, records)) and not any(to_hand_over(r, draft.site) for r in records):
        draft = replace(draft, site=with_untaken(ledger, records))  # so an export changes nothing at all
    edits = _edits(draft, ledger, records)
    handing = {record.chassis_id: ports for record in records if (ports := to_hand_over(record, draft.site))}
    moves = [
        f"{some(handing[record.chassis_id])} of {record.name} moves out of its agent.toml, with no effect on the port."
        for record in records
        if record.chassis_id in handing
    ]
    if not edits and not handing:
        return with_site_effects(Change(["The fabric has all this already."]), ledger, ledger, records, {})
    entry = ledger.next_entry(*edits)
    after = ledger.after(entry)
    lines = [f"Apply revision {after.site.revision} of the site." if after.site.revision else "Apply the settings."]
    lines += settings_lines(context, after) if after.settings != ledger.settings else []
    lines += ["The roll of port settings goes on."] if ledger.turns and after.site == ledger.site else []
    # A switch may have been removed while it was asked.
    previews = {r.chassis_id: draft.previews[r.chassis_id] for r in records if r.chassis_id in draft.previews}
    change = with_site_effects(propose(context, entry, [*lines, *moves]), ledger, after, records, previews)

    def confirm() -> Task[Sequence[str]]:
        pending = [*((yield from change.confirm()) if change.confirm else ())]
        with suppress(Refused):  # so that even those which it does not concern report the revision by then
            yield from context.wait(lambda: _all_have_read(context), 5, "")
        tasks = {
            record.name: context.call(record, HandOver(after.site.revision, by=request.by))
            for record in records
            if record.chassis_id in handing
        }
        for name, answer in (yield from gather(tasks)).items():
            if isinstance(answer, Refused):
                pending.append(f"The agent.toml of {name} stays as it is until the next apply. {answer}")
        if waiting := [r.name for r in _leased(context) if any(port.wants_turn for port in r.ports)]:
            pending.append(f"Port settings roll through {some(waiting)}; `fabricctl status` shows how far.")
        return pending

    return replace(change, confirm=confirm)


@operation(RunsOn.ASKED, public=False, level=2)
def preview_site(request: PreviewSite, context: Context) -> SitePreview:
    ledger = context.ledger
    if request.settings:
        ledger = settled(_with_settings(ledger.after(), request.settings), context.view, context.views().records)
    config, supposed = context.cycle.local_config, Suppose(request.site, ledger)
    now, then = row_changes(context, config).changes, row_changes(context, config, supposed).changes
    unsupported = context.agent.preview(config, [supposed]).unsupported
    return SitePreview(tuple(change for change in then if change not in now), tuple(unsupported))


@dataclass(frozen=True)
class _Draft:
    """A file in the terms of this fabric."""

    site: Site
    settings: Settings
    mistakes: tuple[Mistake, ...]
    previews: Mapping[str, SitePreview]  # by chassis id, of the switches that it concerns and that have answered


def _drafted(given: Site, values: Mapping[str, str], context: Context) -> Task[_Draft]:
    context.require_current()
    ledger, records = context.ledger, _leased(context)
    if (size := len(encode(given))) > MAX_BYTES:
        raise BadInput(f"The site takes {size:,} bytes, and the limit is {MAX_BYTES:,}. Use globs and ranges.")
    found, settings = list(site_mistakes(given)), ledger.settings
    try:
        settings = changed_settings(ledger, values)
    except (BadInput, Refused) as error:
        found.append((("settings",), str(error)))
    hostnames = {record.chassis_id: record.name for record in records}
    site = in_order(in_places(given, ledger.values(PLACE).values(), hostnames))
    previews = yield from _previews(site, None if settings == ledger.settings else settings, records, context)
    found += fabric_mistakes(site, _with_settings(ledger, settings), records)
    found += unsupported_values(site, ((r, previews[r.chassis_id]) for r in records if r.chassis_id in previews))
    if found:  # what is amiss in the fabric today, such as a port that a breakout took, must not bar every apply
        exported = _exported(ledger, records)
        known = {*site_mistakes(exported), *fabric_mistakes(exported, ledger, records)}
        found = [each for each in found if each not in known]
    first = {path: Mistake(path, message) for path, message in reversed(found)}
    return _Draft(site, settings, tuple(reversed(first.values())), previews)


def _previews(
    site: Site, settings: Settings | None, records: list[SwitchRecord], context: Context
) -> Task[dict[str, SitePreview]]:
    pairs = ((r, narrowed(context.ledger.site, r.subject), narrowed(site, r.subject)) for r in records)
    answers = yield from gather(
        {
            record.chassis_id: context.call(record, PreviewSite(new, settings))
            for record, old, new in pairs
            if record.state is not SwitchState.UNREACHABLE and record.level > 1 and (record.edits or not same(old, new))
        }
    )
    return {key: answer for key, answer in answers.items() if isinstance(answer, SitePreview)}


def _with_settings(ledger: Ledger, settings: Settings) -> Ledger:
    return ledger if settings == ledger.settings else ledger.after(ledger.next_entry(put(settings)))


def _edits(draft: _Draft, ledger: Ledger, records: list[SwitchRecord]) -> list[Edit]:
    """The file stands in place of any edit that is still on its way."""
    edits = [put(draft.settings)] if draft.settings != ledger.settings else []
    if not same(draft.site, ledger.site) or (edits and ledger.level >= SITE.level):
        edits.append(put(revised(draft.site, ledger.site)))
    return [*edits, *marking_taken(ledger, records), *([delete(TURNS, "")] if ledger.values(TURNS) else [])]


def _leased(context: Context) -> list[SwitchRecord]:
    views = context.views()
    return [r for r in (*views.reachable(), *views.unreachable()) if r.chassis_id in context.ledger.leases]


def _all_have_read(context: Context) -> bool:
    records = (r for r in _leased(context) if r.state is not SwitchState.UNREACHABLE and r.configuration.managed)
    return all(has_read_site(record, context.ledger) for record in records)


def _exported(ledger: Ledger, records: list[SwitchRecord]) -> Site:
    return _with_flags(all_declared(ledger, records), records)


def _with_flags(site: Site, records: list[SwitchRecord]) -> Site:
    """With the top spines that only their agent.toml flags."""
    for record in (record for record in records if record.own_top_spine or (record.top_spine and record.level == 1)):
        if is_top_spine(entries_of(site, record.subject)) is None:
            site = with_entries(site, [replace(own_entry(site, record, records), top_spine=True)])
    return site
