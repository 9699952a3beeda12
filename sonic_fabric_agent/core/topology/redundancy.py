"""Which racks depend on some switches."""

from collections.abc import Callable, Iterable, Mapping, Set

from ..model.records import PeerType, PortRecord, PortState, SwitchRecord


def cut_off_without(
    switches: Iterable[SwitchRecord], records: Iterable[SwitchRecord], *, all_cables: bool = False
) -> list[SwitchRecord]:
    """The racks that would lose their last path to the others. With `all_cables`, as if none were down."""
    carriers = {record.chassis_id: record for record in records if all_cables or not record.drained}
    gone = {switch.chassis_id for switch in switches} & carriers.keys()

    def usable(port: PortRecord) -> bool:
        return all_cables or port.state is PortState.UP

    cables = {chassis_id: _neighbours(record, usable) & carriers.keys() for chassis_id, record in carriers.items()}
    joined: set[str] = set()
    for chassis_id in gone:
        joined |= set() if chassis_id in joined else component_of(chassis_id, cables)
    racks = {chassis_id for chassis_id in joined - gone if is_rack(carriers[chassis_id])}
    cables = {one: others - gone for one, others in cables.items()}
    components: list[set[str]] = []
    for rack in sorted(racks):
        if cables[rack] and not any(rack in component for component in components):
            components.append(component_of(rack, cables))
    largest = max(components, key=lambda component: len(component & racks), default=set())
    return [carriers[rack] for rack in sorted(racks - largest)]


def _neighbours(record: SwitchRecord, usable: Callable[[PortRecord], bool]) -> set[str]:
    links = (port.link for port in record.listed if port.link and port.link.addresses and usable(port))
    return {str(link.peer.chassis_id) for link in links if link.peer.type is PeerType.SWITCH}


def is_rack(record: SwitchRecord) -> bool:
    if record.quiet and record.quiet.has_servers:
        return True
    below = [port.link for port in record.listed if port.link and port.link.upper == record.chassis_id]
    return any(link.peer.type is not PeerType.SWITCH for link in below) or (not below and record.layer != 0)


def component_of(start: str, cables: Mapping[str, Set[str]]) -> set[str]:
    found, edge = {start}, {start}
    while edge := set().union(*(cables[switch] for switch in edge)) - found:
        found |= edge
    return found
