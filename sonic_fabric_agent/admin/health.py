"""What is wrong with a fabric, and what is only worth a warning."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from ..core.allocator.grants import ipv6_changes, to_roll, why_not_pinned
from ..core.allocator.turns import still_down
from ..core.api.views import Finding
from ..core.decision.view import AgentView
from ..core.model.objects import LONG_OPERATION
from ..core.model.reasons import ReasonCode
from ..core.model.records import PeerType, PortRecord, Reason, Records, SwitchRecord, SwitchState
from ..core.model.text import some
from ..core.topology.service import Service

# An operator's own choice, or a neighbour that is none of our business or can do no harm.
_HARMLESS = {
    why.code
    for why in (
        ReasonCode.PORT_SHUT,
        ReasonCode.SILENT_PORT,
        ReasonCode.FOREIGN_SWITCH,
        ReasonCode.LLDP_INCOMPLETE,
        ReasonCode.LINK_DRAINED,
        ReasonCode.AUTO_DRAINED,
        ReasonCode.SESSION_SHUT,
        ReasonCode.LLDP_SHOWS_SWITCH,
        ReasonCode.SERVER_BGP_DOWN,  # a server that has lost every session is an outage too
        ReasonCode.ROUTES_REFUSED,
    )
}
# These only show that something is wrong at the other end.
_ECHOES = {
    why.code for why in (ReasonCode.FAR_END_HELD, ReasonCode.BGP_DOWN, ReasonCode.LINK_DOWN, ReasonCode.NOT_ADDRESSED)
}
_WITHOUT_BGP = ReasonCode.BGP_NOT_RUNNING.code, ReasonCode.CONVERTING.code, ReasonCode.NOT_IN_EFFECT.code


class Health:
    def __init__(self, view: AgentView, records: Records) -> None:
        self._view = view
        self._ledger = view.ledger
        self._leases = self._ledger.leases if self._ledger else {}
        self._records = records

    def findings(self, ordered: Iterable[SwitchRecord]) -> tuple[list[Finding], list[Finding]]:
        """The problems and the warnings, in this order of switches."""
        outages = Service(self._records).outages()
        problems = [Finding(o.switch.name, o.port, o.reason.code, o.reason.message) for o in outages]
        warnings: list[Finding] = []
        for record in ordered:
            if record.reason and not record.says(ReasonCode.SESSIONS_DOWN.code):  # its ports say that, each for itself
                problems.append(finding_of(record, None, record.reason))
            if record.state is SwitchState.UNREACHABLE:
                continue
            for note in (*record.warnings, *self._notes(record)):  # stray rows may draw another switch's traffic
                (problems if note.code == ReasonCode.STRAY_ROWS.code else warnings).append(
                    finding_of(record, None, note)
                )
            if self._lacks_ipv6(record):
                problems.append(finding_of(record, None, ReasonCode.NO_IPV6()))
            for port in record.listed:
                if port.reason and self._speaks_for_cable(record, port):
                    (warnings if _harmless(port, port.reason) else problems).append(
                        finding_of(record, port, port.reason)
                    )
        if self._ledger and (unfinished := self._ledger.values(LONG_OPERATION).get("")):
            note = ReasonCode.UNFINISHED(command=unfinished.command, switch=unfinished.switch)
            warnings.append(Finding(unfinished.switch, None, note.code, note.message))
        if self._ledger and (down := still_down(self._ledger, self._records)):
            ports = some([f"{record.name}:{port.name}" for record, port in down])
            warnings.append(finding_of(down[0][0], None, ReasonCode.ROLL_HALTED(ports=ports)))
        if self._ledger and 0 not in self._view.graph.layers.values():
            problems.append(finding_of(self._view.record, None, ReasonCode.NO_TOP_SPINE()))
        for stone in self._ledger.removed.values() if self._ledger else ():
            note = ReasonCode.NOT_PURGED(chassis_id=stone.chassis_id)
            warnings.append(Finding(stone.name, None, note.code, note.message))
        return problems, warnings

    def _speaks_for_cable(self, record: SwitchRecord, port: PortRecord) -> bool:
        """A cable is one finding: that of the end which is nearer the cause, or else of the upper end."""
        peer = port.unlinked_peer or (port.link.peer if port.link else None)
        far = self._records.get(str(peer.chassis_id)) if peer else None
        if port.says(ReasonCode.BGP_DOWN.code) and any(each and each.says(*_WITHOUT_BGP) for each in (record, far)):
            return False  # that switch's own reason is the cause
        far_port = far.port_named(peer.port) if far and peer and far.state is not SwitchState.UNREACHABLE else None
        back = far_port and (far_port.unlinked_peer or (far_port.link.peer if far_port.link else None))
        if not (
            far
            and far_port
            and far_port.reason
            and back
            and (back.chassis_id, back.port) == (record.chassis_id, port.name)
        ):
            return True
        return _rank(record, port) <= _rank(far, far_port)

    def _lacks_ipv6(self, record: SwitchRecord) -> bool:
        lease, ledger = self._leases.get(record.chassis_id), self._ledger
        if not (ledger and ledger.settings.ipv6 and lease and not lease.subnet_v6):
            return False
        return record.chassis_id not in self._due_ipv6

    @cached_property
    def _due_ipv6(self) -> set[str]:
        return {lease.chassis_id for lease in ipv6_changes(self._ledger, self._records)} if self._ledger else set()

    def _notes(self, record: SwitchRecord) -> Iterator[Reason]:
        """What an operator has begun and may forget, or cannot see from here."""
        if record.partial:
            yield ReasonCode.NEWER_RECORD()
        if record.drained:
            yield ReasonCode.DRAINED()
        if not record.configuration.managed and not record.reason:
            yield ReasonCode.NOT_MANAGED()
        if self._ledger and to_roll(self._ledger, [record]):
            yield ReasonCode.ROLLING()
        if self._ledger and (why := why_not_pinned(record, self._ledger)):
            yield ReasonCode.PIN_BLOCKED(why=why)


def finding_of(record: SwitchRecord, port: PortRecord | None, reason: Reason) -> Finding:
    return Finding(record.name, port.name if port else None, reason.code, reason.message)


def _rank(record: SwitchRecord, port: PortRecord) -> tuple[object, ...]:
    code = port.reason.code if port.reason else ""
    cause = 0 if code == ReasonCode.PORT_SHUT.code or port.drained else 2 if code in _ECHOES else 1
    return cause, record.layer is None, record.layer, record.chassis_id, port.name


def _harmless(port: PortRecord, reason: Reason) -> bool:
    to_switch = port.link is not None and port.link.peer.type is PeerType.SWITCH
    return reason.code in _HARMLESS or (
        reason.code in (ReasonCode.LINK_DOWN.code, ReasonCode.CONFIG_CONFLICT.code) and not to_switch
    )
