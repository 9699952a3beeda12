"""The fabric as one switch sees it: whom it can reach, by which path, and in which layer."""

from collections.abc import Mapping

from ..model.records import SwitchRecord
from .layers import layers_of


class Graph:
    """Switches go by their boot ids here, so that two claimants of one chassis id stay apart."""

    def __init__(self, me: int, records: Mapping[int, SwitchRecord]) -> None:
        self._streams: dict[int, frozenset[int]] = {}  # only those that both ends report
        self._rings: list[set[int]] = []  # by distance from this switch
        ring = {me}
        while ring:
            self._rings.append(ring)
            for boot in ring:
                heard = records[boot].hears
                both = [other for other in heard if other in records and boot in records[other].hears]
                self._streams[boot] = heard if len(both) == len(heard) else frozenset(both)
            ring = set().union(*(self._streams[boot] for boot in ring)) - self._streams.keys()

        reachable = [records[boot] for boot in self._streams]
        self.boot_of = {record.chassis_id: record.boot for record in reachable}
        self.neighbours = self._streams[me]
        self.root = min((not record.top_spine, record.chassis_id, record.boot) for record in reachable)[2]
        self.layers = layers_of(reachable, self._streams)

    def __contains__(self, boot: int) -> bool:
        return boot in self._streams

    def path(self, target: int) -> tuple[int, ...]:
        """A shortest path from this switch to `target`, with both ends; empty if there is none."""
        if target not in self:
            return ()
        distance = next(distance for distance, ring in enumerate(self._rings) if target in ring)
        path = [target]
        for ring in reversed(self._rings[:distance]):
            path.append(min(self._streams[path[-1]] & ring))
        return tuple(reversed(path))
