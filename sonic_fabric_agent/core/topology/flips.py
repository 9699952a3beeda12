"""The links that a change turns round, because it moves a switch to another layer."""

from collections.abc import Iterator

from ..model.records import Link, PortState, Records, SwitchRecord, SwitchState
from .layers import layers_of


def flips(before: Records, after: Records) -> list[tuple[SwitchRecord, Link]]:
    """Each by the end that is the upper one now."""
    if not (due := list(_upside_down(after))):
        return []
    already = {(record.chassis_id, link.port) for record, link in _upside_down(before)}
    return [(record, link) for record, link in due if (record.chassis_id, link.port) not in already]


def _upside_down(records: Records) -> Iterator[tuple[SwitchRecord, Link]]:
    reachable = {key: record for key, record in records.items() if record.state is not SwitchState.UNREACHABLE}
    streams = {
        record.boot: frozenset(far.boot for _, far in _live_links(record, reachable)) for record in reachable.values()
    }
    layers = layers_of(list(reachable.values()), {key: record.boot for key, record in reachable.items()}, streams)
    for record in (record for record in reachable.values() if record.boot in layers):
        for link, far in _live_links(record, reachable):
            if link.upper == record.chassis_id and layers.get(far.boot) == layers[record.boot] - 1:
                yield record, link


def _live_links(record: SwitchRecord, records: Records) -> Iterator[tuple[Link, SwitchRecord]]:
    for port in record.listed:
        if port.link and port.link.to_switch and (far := records.get(str(port.link.peer.chassis_id))):
            ends = port, far.port_named(port.link.peer.port)
            if all(end and end.link and end.live and end.state is not PortState.DOWN for end in ends):
                yield port.link, far
