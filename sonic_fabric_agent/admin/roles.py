"""Giving one port a role. At level 2 that edits the site, by way of the switch itself, so it needs no quorum."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from ..core.api.between_agents import HandOver
from ..core.model.config import Edge, LocalConfig
from ..core.model.local_state import Amendment, EditPort
from ..core.model.objects import SITE
from ..core.model.records import SwitchRecord
from ..core.model.site import EdgePeer, PortEdit, Role, Site
from ..core.model.site_rules import entries_of, rule_for
from ..core.model.text import natural, some
from .context import Context
from .local_changes import change_local_config
from .operations import Change, RunsOn, Task, operation


def has_site(context: Context) -> bool:
    """Until then, roles are kept in agent.toml."""
    return context.view.ledger is not None and context.ledger.level >= SITE.level


def edit_role(
    context: Context, lines: list[str], port: str, role: Role, peers: tuple[EdgePeer, ...], *amendments: Amendment
) -> Change:
    state = context.cycle.local_state
    serial = 1 + max([context.ledger.place(state.chassis_id).taken, *(edit.serial for edit in state.edits)])
    edit = EditPort(PortEdit(serial, port, role, tuple(sorted(peers, key=lambda peer: ":" in peer.address))))
    without = _without(context.cycle.local_config, {port})
    return change_local_config(context, lines, edit, *amendments, port=port, **without)


def to_hand_over(record: SwitchRecord, site: Site) -> list[str]:
    """The ports to which its agent.toml gives the same role as the site does."""
    entries, own = entries_of(site, record.subject), {rule.ports: rule.use for rule in record.own_rules if rule.role}
    return [port for port, use in own.items() if rule_for(entries, port).use == use]


@operation(RunsOn.ASKED, public=False, level=2)
def hand_over(request: HandOver, context: Context) -> Task[Change]:
    # The stored site, so that no power cut can find a port declared in neither place.
    yield from context.wait(lambda: context.cycle.site.revision >= request.revision, 5, "It has not stored the site.")
    if not (ports := to_hand_over(context.view.record, context.cycle.site)):
        return Change(["agent.toml has no role that the site has."])
    lines = [f"Take {some(ports)} out of agent.toml."]
    change = change_local_config(context, lines, port=ports[0], **_without(context.cycle.local_config, ports))
    return Change(lines, change.commit)


def edges_setting(edges: Collection[Edge]) -> list[dict[str, object]] | None:
    return [asdict(edge) for edge in edges] or None


def _without(config: LocalConfig, ports: Collection[str]) -> dict[str, Any]:
    """The settings of agent.toml that must change for it to give these ports no role."""
    settings: dict[str, Any] = {}
    if not config.exclude_ports.isdisjoint(ports):
        settings["exclude_ports"] = sorted(config.exclude_ports.difference(ports), key=natural) or None
    if any(edge.port in ports for edge in config.edges):
        settings["edge"] = edges_setting([edge for edge in config.edges if edge.port not in ports])
    return settings
