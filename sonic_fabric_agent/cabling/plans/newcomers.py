"""Whether a cabling plan expects the switch that LLDP shows on a port."""

import re
from collections.abc import Sequence

from ...core.api.adoption import Newcomer
from ...core.api.views import SwitchView
from ...core.model.site_rules import FACTORY_NAME
from ...core.model.text import parse_mac
from .model import Plan, PlannedEnd
from .names import Names, same_host

_HOSTS_PORT = re.compile(r"eth0|en[opsx][0-9a-f]\w*|em[0-9]+|p[0-9]+p[0-9]+|(bond|nic|vmnic)[0-9]+", re.IGNORECASE)


def planned_name(plan: Plan, switches: Sequence[SwitchView], newcomer: Newcomer) -> str | None:
    """The plan must have that very cable, to a switch that is not here yet and has that name, that MAC or no name."""
    names = Names(plan, switches, None)
    for cable in plan.cables:
        for near, far in (cable.ends, cable.ends[::-1]):
            member = next((each for each in names.switches[near.node] if each.chassis_id == newcomer.chassis_id), None)
            port = names.port(member, near, cable.line) if member and not near.unchecked else None
            is_taken = any(each.chassis_id != newcomer.mac for each in names.switches[far.node])
            if port and port.name == newcomer.port and not is_taken and _may_be(far, newcomer):
                return far.node
    return None


def _may_be(end: PlannedEnd, newcomer: Newcomer) -> bool:
    if end.unchecked or end.is_server or _HOSTS_PORT.fullmatch(end.port):  # a server can say what it likes in LLDP
        return False
    known_as = *end.known_as, end.node
    if macs := set(filter(None, map(parse_mac, known_as))):
        return bool(macs & {newcomer.mac, newcomer.lldp_chassis_id})
    return any(same_host(name, newcomer.name or "") for name in (*known_as, FACTORY_NAME))
