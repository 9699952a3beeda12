"""Which of a switch's uplinks are drained because they are bad, and when they come back.

Only the lower end of a link acts, so it alone knows how many uplinks are left. Nothing is stored: an agent that
starts again begins with every link in service.
"""

from dataclasses import dataclass, field, replace
from math import inf

from ..allocator.turns import cable_at, with_ports_down
from ..model.probes import ALL, FAULTS, Probing
from ..model.reasons import ReasonCode
from ..model.records import PortRecord, PortState, Records, SwitchRecord
from ..topology.service import Service, far_end
from .forecast import Forecast
from .view import AgentView

FLAPS, FLAP_WINDOW = 4, 300.0
FIRST_HOLD, LONGEST_HOLD = 60.0, 3600.0  # how long a link must be clean. It doubles each time that it fails again
RETRY = 10.0
_SHUT_BY_OPERATOR = ReasonCode.LINK_DRAINED.code, ReasonCode.SESSION_SHUT.code, ReasonCode.PORT_SHUT.code


@dataclass
class _History:
    far_boot: int | None = None  # when it last had a carrier
    is_down: bool = False
    flaps: list[tuple[float, int]] = field(default_factory=list)  # each time, and the far boot that was known then
    last_bad: float = -inf
    last_drained: float = -inf
    hold: float = FIRST_HOLD


class AutoDrains:
    def __init__(self) -> None:
        self.drained: dict[str, str] = {}  # each port, with what its link does
        self._histories: dict[str, _History] = {}
        self._next_try = -inf
        self._news: object = None

    def drain(self, port: str, why: str, now: float) -> None:
        history = self._histories[port]
        is_repeat = now - history.last_drained < history.hold + LONGEST_HOLD
        history.hold = min(2 * history.hold, LONGEST_HOLD) if is_repeat else FIRST_HOLD
        history.last_drained = history.last_bad = now
        self.drained = {**self.drained, port: why}

    def release(self, view: AgentView, now: float) -> bool:
        """Takes note of the links as they are, and says whether any comes back."""
        before, me = self.drained, view.record
        uplinks = _uplinks(me) if view.ledger and view.ledger.settings.auto_drain else []
        self._histories = {port.name: self._histories.get(port.name) or _History() for port in uplinks}
        for port in uplinks:
            self._note(view, port, now)
        kept = [port for port in uplinks if port.name in before and not port.says(*_SHUT_BY_OPERATOR)]
        kept = [port for port in kept if now < self._histories[port.name].last_bad + self._histories[port.name].hold]
        if kept and (news := (view.table.hash, me.neighbours, me.ports)) != self._news:
            self._news = news
            kept = [] if _are_needed(view.records(), me, kept) else kept
        self.drained = {port.name: before[port.name] for port in kept}
        for name in before.keys() & self._histories.keys() - self.drained.keys():
            self._histories[name].flaps = []  # or those from before would drain it again
        return self.drained != before

    def candidate(self, view: AgentView, now: float) -> str | None:
        """A port to ask for under the fabric's lock."""
        bad = [port for port in self._histories if self.fault(view, port)]
        if not bad or now < self._next_try:
            return None
        self._next_try, records = now + RETRY, view.records()
        bad.sort(key=lambda port: -_harm(view.record.port[port]))
        return next((port for port in bad if not obstacle(records, view.record, port)), None)

    def fault(self, view: AgentView, name: str) -> str | None:
        """Why the port is to be drained, if it is."""
        history, port = self._histories.get(name), view.record.port.get(name)
        if history is None or port is None or port.drained or port.says(*_SHUT_BY_OPERATOR):
            return None
        return "flaps" if len(history.flaps) >= FLAPS else _probed_fault(view, port)

    def _note(self, view: AgentView, port: PortRecord, now: float) -> None:
        history, (far, far_port) = self._histories[port.name], _far_end(view, port)
        is_down = port.state is PortState.DOWN
        if port.says(ReasonCode.PORT_SHUT.code) or (far_port and far_port.says(ReasonCode.PORT_SHUT.code)):
            history.far_boot = None
        elif not is_down:
            # A neighbour that has rebooted meanwhile is no fault of the cable's.
            history.flaps += [(now, far.boot)] if history.is_down and far and far.boot == history.far_boot else []
            history.far_boot = far.boot if far else None
        # The carrier may be back before the news of that reboot has come.
        flaps = (each for each in history.flaps if far is None or each[1] == far.boot)
        history.is_down, history.flaps = is_down, [each for each in flaps if now < each[0] + FLAP_WINDOW]
        quality = view.cycle.observed.links.get(port.name) if view.cycle else None
        is_silent = quality and quality.is_silent and port.link and port.link.was_probed
        if is_down or is_silent or _probed_fault(view, port):
            history.last_bad = now


def obstacle(records: Records, me: SwitchRecord, name: str) -> str | None:
    """What forbids draining this uplink."""
    if not me.configuration.managed or me.says(ReasonCode.DISK_ERROR.code, ReasonCode.UPGRADE_REQUIRED.code):
        return "its rows cannot be changed"
    left = [port for port in _in_service(records, me) if port.name != name]
    if 2 * len(left) < len(_uplinks(me)):
        return "fewer than half of the uplinks would be left"
    if _is_best(me.port[name], left):
        return "the other uplinks are worse"
    if Forecast(records, with_ports_down(records, cable_at(me, me.port[name]))).losses():
        return "it is somebody's last path"
    return None


def _uplinks(record: SwitchRecord) -> list[PortRecord]:
    return [port for port in record.ports if port.link and port.link.upper not in (None, record.chassis_id)]


def _in_service(records: Records, me: SwitchRecord) -> list[PortRecord]:
    ends = ((port, far_end(records, me, port)) for port in _uplinks(me) if port.sessions and not port.drained)
    return [port for port, far in ends if far and port.state is PortState.UP and not (far[0].drained or far[1].drained)]


def _harm(port: PortRecord) -> int:
    return ALL // 2 if port.probing is Probing.DROPS_LARGE else port.loss


def _is_best(port: PortRecord, others: list[PortRecord]) -> bool:
    """By a margin, since the figures are rough."""
    return all(_harm(other) > 3 * _harm(port) for other in others)


def _far_end(view: AgentView, port: PortRecord) -> tuple[SwitchRecord, PortRecord] | tuple[None, None]:
    far = far_end(view.table.records, view.record, port)
    return far if far and far[0].boot in view.graph else (None, None)


def _probed_fault(view: AgentView, port: PortRecord) -> str | None:
    ends = (end.probing for end in (port, _far_end(view, port)[1]) if end)
    return next((FAULTS[probing] for probing in ends if probing in FAULTS), None)


def _are_needed(records: Records, me: SwitchRecord, drained: list[PortRecord]) -> bool:
    """A bad link is better than none, and than a worse one."""
    left = _in_service(records, me)
    if any(_is_best(port, left) for port in drained) or 2 * len(drained) > len(_uplinks(me)):
        return True
    restored = dict(records)
    for end in (end for port in drained for end in cable_at(me, port) if end.chassis_id in records):
        record = restored[end.chassis_id]
        ports = (replace(p, drained=False, sessions=1) if p.name == end.port else p for p in record.ports)
        restored[end.chassis_id] = record.with_ports(ports)
    with_them = Service(restored)
    return bool(Service(records, was=with_them).lost_since(with_them))
