"""Which ports have a switch that waits to be adopted."""

from ..core.api.adoption import GetNewcomers, Newcomer, Newcomers
from ..core.decision.cycle import PortContext
from ..core.model.errors import Refused
from ..core.model.observation import Device, Lldp
from ..core.model.reasons import ReasonCode
from ..core.model.records import SwitchRecord
from ..core.model.site import Role
from .context import Context
from .operations import RunsOn, Task, gather, operation

_UNANSWERED = tuple(
    why.code for why in (ReasonCode.HANDSHAKE, ReasonCode.NO_AGENT, ReasonCode.KEY_MISMATCH, ReasonCode.WRONG_ROLE)
)


@operation(RunsOn.ASKED, level=2)
def newcomers(request: GetNewcomers, context: Context) -> Task[Newcomers]:
    """Gossip does not carry LLDP, so those that have an unanswered port are asked."""
    if request.this_switch_only:
        tried = yield from gather({port.name: newcomer_on(port, context) for port in context.cycle.ports})
        return Newcomers(tuple(each for each in tried.values() if isinstance(each, Newcomer)))
    asked = filter(_has_unanswered_port, context.views().reachable())
    answers = yield from gather({record.boot: context.call(record, GetNewcomers(True)) for record in asked})
    return Newcomers(
        tuple(each for answer in answers.values() if isinstance(answer, Newcomers) for each in answer.newcomers)
    )


def _has_unanswered_port(record: SwitchRecord) -> bool:
    return any(port.says(*_UNANSWERED) for port in record.listed)


def newcomer_on(port: PortContext, context: Context) -> Task[Newcomer]:
    """Raises Refused with the reason if there is none."""
    me, cycle, lldp = context.view.record, context.cycle, require_adoptable_port(port, context)
    here = f"{me.name}:{port.name}"
    mac = yield from context.ask_installer(lambda ssh: ssh.mac_on(port.name, lldp.chassis_id), here)
    if known := cycle.reachable(mac) or cycle.reachable(lldp.chassis_id):
        raise Refused(f"The far end of {here} claims the MAC of {known.name}, which is a running member.")
    is_member = cycle.ledger is not None and mac in cycle.ledger.leases
    former = port.link.peer.chassis_id if port.link and port.link.peer.chassis_id != mac else None
    said, has_other_key = (lldp.name, lldp.chassis_id, lldp.port), bool(port.history and port.history.wrong_key)
    return Newcomer(me.name, me.chassis_id, port.name, mac, *said, has_other_key, is_member, former)


def require_adoptable_port(port: PortContext, context: Context) -> Lldp:
    me, cycle = context.view.record, context.cycle
    here, link, lldp = f"{me.name}:{port.name}", port.link, port.history.latest if port.history else None
    role = Role.EXCLUDED if port.name in cycle.excluded else cycle.role(port.name)
    if role not in (Role.AUTO, Role.FABRIC):
        raise Refused(f"{here} is declared as {role}, and nothing is ever adopted on such a port.")
    if link and not link.to_switch:
        raise Refused(f"{here} is addressed for a server. If a switch is there now, run `fabricctl forget {here}`.")
    if port.streams:
        raise Refused(
            f"The switch on {here} has the fabric's key already. `fabricctl explain {me.name} {port.name}` says more."
        )
    if port.history is None:
        raise Refused(f"{here} has no carrier. Check the cable, and the speed and FEC of both ends.")
    if lldp is None or lldp.device is not Device.SONIC:
        raise Refused(f"LLDP shows no SONiC switch on {here}. One that has just booted takes a minute to appear.")
    return lldp
