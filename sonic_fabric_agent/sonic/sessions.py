"""Asking FRR how its sessions stand, why some are down, and which routes it has refused."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from ipaddress import ip_address
from typing import Any

from ..core.model.addressing import AS_TRANS
from ..core.model.intent import BgpSession
from ..core.model.observation import Route, SessionReport
from ..core.model.prefixes import is_prefix
from ..core.model.text import printable
from ..core.model.types import slot_of
from .frr import BgpService

MAX_LISTED = 20_000  # routes of one session. A whole internet table would fill the agent's memory

Reports = Mapping[str, SessionReport]


def peer_word(session: BgpSession) -> str:
    """The peer as a word of vtysh's. Raises ValueError for anything but an address or a port."""
    peer = session.peer_address
    return f"Ethernet{slot}" if (slot := slot_of(peer)) is not None else str(ip_address(peer.partition("%")[0]))


def read_sessions(service: BgpService, sessions: Sequence[BgpSession], earlier: Reports) -> Reports:
    """Blocks. Refused routes are listed anew only when their number differs from the `earlier` one."""
    summary, failed = map(_peers, service.show("show bgp summary json", "show bgp summary failed json"))
    reports = {peer: _report(facts, failed.get(peer, {})) for peer, facts in summary.items()}
    filtered = [each for each in sessions if each.policy and reports.get(each.peer_address, SessionReport(False)).is_up]
    counts = iter(service.show(*(question for each in filtered for question in _about(each, "prefix-counts"))))
    listed = []
    for session in filtered:
        peer, count = session.peer_address, sum(_refused(next(counts)) for _ in session.versions)
        is_known = (old := earlier.get(peer)) is not None and old.refused == count
        reports[peer] = replace(
            reports[peer], refused=count, refused_routes=old.refused_routes if old and is_known else ()
        )
        listed += [session] if not is_known and 0 < count <= MAX_LISTED else []
    for peer, routes in read_routes(service, listed, "filtered-routes").items():
        reports[peer] = replace(reports[peer], refused_routes=routes)
    return reports


def read_routes(service: BgpService, sessions: Sequence[BgpSession], kind: str) -> dict[str, tuple[Route, ...]]:
    """By peer. They are asked for together, since each call is a `docker exec`."""
    answers = iter(service.show(*(question for session in sessions for question in _about(session, kind))))
    return {
        each.peer_address: tuple(route for _ in each.versions for route in _routes(next(answers))) for each in sessions
    }


def _routes(answer: Mapping[str, Any]) -> Iterator[Route]:
    for prefix, paths in (answer.get("routes") or answer.get("receivedRoutes") or {}).items():
        path = (paths[0] if isinstance(paths, list) else paths).get("path", "")
        if is_prefix(prefix):
            yield Route(prefix, tuple(re.findall("[0-9]+", path)))


def _about(session: BgpSession, kind: str) -> list[str]:
    return [f"show bgp ipv{version} unicast neighbors {peer_word(session)} {kind} json" for version in session.versions]


def _peers(summary: Mapping[str, Any]) -> dict[str, Any]:
    families = (family for family in summary.values() if isinstance(family, dict))
    found: dict[str, Any] = {}
    for peer, facts in (each for family in families for each in family.get("peers", {}).items()):
        earlier = found.get(peer, {})  # an unnumbered session is in both families
        found[peer] = facts | {count: earlier.get(count, 0) + facts.get(count, 0) for count in ("pfxRcd", "pfxSnt")}
    return found


def _refused(counts: Mapping[str, Any]) -> int:
    return max(0, int(counts.get("ribTableWalkCounters", {}).get("Adj-in", 0)) - int(counts.get("pfxCounter", 0)))


def _report(facts: Mapping[str, Any], failure: Mapping[str, Any]) -> SessionReport:
    state = str(facts.get("state"))
    if state == "Established":
        return SessionReport(True, received=int(facts.get("pfxRcd", 0)), sent=int(facts.get("pfxSnt", 0)))
    notification = str(failure.get("lastNotificationReason", ""))
    why = printable(notification or str(failure.get("lastResetDueTo", "")), 80) or None
    is_shut = "Admin" in state and facts.get("remoteAs") != AS_TRANS  # and not merely waiting for its filters
    return SessionReport(False, why, notification.startswith("OPEN"), "PfxCt" in state, is_shut)
