"""Which switches a roll may take together, and in which order."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from ..core.allocator.turns import at_best
from ..core.api.views import StatusView
from ..core.model.records import PeerType, SwitchRecord, SwitchState
from ..core.model.site import Turn
from ..core.model.text import natural
from ..core.topology.redundancy import component_of
from ..core.topology.service import Client, Kind
from .operations import Task
from .what_if import losses_without


@dataclass(frozen=True)
class RollOrder:
    records: Mapping[str, SwitchRecord]
    status: StatusView
    exposed: Collection[Turn]

    def batch(self, left: Collection[str], most: int) -> Task[list[str]]:
        """Of one layer, so that none waits for a session with another."""
        first, *others = sorted(left, key=self._rank)
        batch, lost = [first], losses_without(self.records, [first])
        peers = (key for key in others if self.records[key].layer == self.records[first].layer)
        for key in [key for key in peers if not (lost and self._has_exposed(key))][: 4 * most]:
            if len(batch) < most and self._may_join(batch, key):
                # What one of them alone costs has to be borne, but for one switch at a time.
                together = losses_without(self.records, [*batch, key])
                if together == (lost or losses_without(self.records, [key])):
                    batch, lost = [*batch, key], together
                yield
        return batch

    def unannounced(self, key: str) -> set[Client]:
        return {each for each in losses_without(self.records, [key]) if not _is_server_on(each, self.exposed)}

    def endangers_quorum(self, batch: Collection[str]) -> bool:
        return len(self._voters.keys() & batch) > max(self.status.quorum_margin or 0, 0)

    @property
    def _voters(self) -> dict[str, bool]:
        return {voter.chassis_id: voter.leader for voter in self.status.voters}

    def _rank(self, key: str) -> tuple[object, ...]:
        """The canary is the one that can do the least harm."""
        record, voters = self.records[key], self._voters
        return (
            voters.get(key, False),
            -(record.layer or 0),
            self._has_exposed(key),
            key in voters,
            natural(record.name),
            key,
        )

    def _has_exposed(self, key: str) -> bool:
        return any(Turn(key, port.name) in self.exposed for port in self.records[key].ports)

    def _may_join(self, batch: list[str], key: str) -> bool:
        if self._voters.get(key) or self.endangers_quorum([*batch, key]):
            return False
        shares_server = any(_servers(self.records[each]) & _servers(self.records[key]) for each in batch)
        return not shares_server and self._agents_stay_together({*batch, key})

    def _agents_stay_together(self, gone: set[str]) -> bool:
        staying = {key for key, each in self.records.items() if each.state is not SwitchState.UNREACHABLE} - gone
        cables = {
            key: {str(port.link.peer.chassis_id) for port in self.records[key].ports if port.link and port.live}
            & staying
            for key in staying
        }
        return bool(staying) and component_of(min(staying), cables) == staying


def single_homed(records: Mapping[str, SwitchRecord], key: str) -> Iterator[Client]:
    """The servers that lose an address with this switch, however well the rest of the fabric is."""
    if any(port.link and port.link.peer.type is PeerType.SERVER for port in records[key].ports):
        lost = losses_without(at_best(records), [key])
        yield from (each for each in lost if each.kind is Kind.SERVER and all(at == key for at, _ in each.ports))


def _is_server_on(client: Client, ports: Collection[Turn]) -> bool:
    return client.kind is Kind.SERVER and all(Turn(*port) in ports for port in client.ports)


def _servers(record: SwitchRecord) -> set[str]:
    peers = (port.link.peer for port in record.ports if port.link)
    return {peer.chassis_id for peer in peers if peer.type is PeerType.SERVER and peer.chassis_id}
