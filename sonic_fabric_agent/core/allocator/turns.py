"""Whose links may go down next for a declared speed, FEC or autonegotiation.

Both ends of a cable get their turn together. The next turn comes only once those links work again.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from ..model.ledger import Ledger
from ..model.records import PortRecord, PortState, Records, SwitchRecord, SwitchState
from ..model.site import Turn
from ..model.text import natural
from ..topology.service import Client, Kind, Service

Cable = frozenset[Turn]


def still_down(ledger: Ledger, records: Records) -> list[tuple[SwitchRecord, PortRecord]]:
    """The ports whose turn it is, and that do not work yet."""
    ends = ((records.get(turn.chassis_id), turn.port) for turn in ledger.turns)
    ports = ((record, record.port[name]) for record, name in ends if record and name in record.port)
    return [(record, port) for record, port in ports if port.wants_turn or (port.link and not _works(port))]


def next_turns(ledger: Ledger, records: Records) -> tuple[Turn, ...]:
    """Cables of one switch, as many as leave everybody a path."""
    wanting = [record for record in records.values() if any(port.wants_turn for port in record.listed)]
    present = [record for record in records.values() if record.state is not SwitchState.UNREACHABLE]
    if not wanting or still_down(ledger, records):
        return ()
    # A switch that has not read the site yet may be about to ask for the far end.
    ready = {r.chassis_id for r in present if r.configuration.managed and (r.site_read or 0) == ledger.site.revision}
    for record in sorted(wanting, key=lambda record: (record.layer or 0, natural(record.name), record.chassis_id)):
        cables = [cable for cable in _cables(record) if all(end.chassis_id in ready for end in cable)]
        while len(cables) > 1 and _needless_losses(records, cables):
            halves = cables[: len(cables) // 2], cables[len(cables) // 2 :]
            cables = next((half for half in halves if not _needless_losses(records, half)), halves[0])
        if cables and not _needless_losses(records, cables):
            return tuple(sorted(frozenset().union(*cables), key=lambda end: (end.chassis_id, end.port)))
    return ()


def with_ports_down(records: Records, ends: Iterable[Turn]) -> dict[str, SwitchRecord]:
    changed = dict(records)
    for end in ends:
        if record := changed.get(end.chassis_id):
            ports = (replace(p, state=PortState.DOWN) if p.name == end.port else p for p in record.ports)
            changed[end.chassis_id] = record.with_ports(ports)
    return changed


def losses(records: Records, ends: Collection[Turn]) -> set[Client]:
    before = Service(records, cautious=True)
    return Service(with_ports_down(records, ends), cautious=True, was=before).lost_since(before)


def cable_at(record: SwitchRecord, port: PortRecord) -> Cable:
    far = [Turn(*map(str, port.link.far_end))] if port.link and port.link.to_switch else []
    return frozenset([Turn(record.chassis_id, port.name), *far])


def _cables(record: SwitchRecord) -> Iterator[Cable]:
    return (cable_at(record, port) for port in record.ports if port.wants_turn)


def _needless_losses(records: Records, cables: list[Cable]) -> set[Client]:
    """Whoever has no other cable has to bear it. One whose other cables are down or drained does not."""
    ends = frozenset().union(*cables)
    if not (lost := losses(records, ends)):
        return lost
    anyway = losses(at_best(records), ends)
    return lost - {client for client in anyway if client.kind is Kind.SERVER or len(cables) == 1}


def at_best(records: Records) -> Records:
    """With every link up, and nothing drained."""
    return {key: _at_best(record) for key, record in records.items()}


def _at_best(record: SwitchRecord) -> SwitchRecord:
    ports = (replace(p, state=PortState.UP, sessions=1, drained=False) if p.link else p for p in record.ports)
    return replace(record.with_ports(ports), drained=False, state=SwitchState.READY, reason=None)


def _works(port: PortRecord) -> bool:
    assert port.link
    return port.state is PortState.UP and (bool(port.sessions) or not port.link.had_session or port.drained)
