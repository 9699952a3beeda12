"""The fabric as one switch sees it: whom it can reach, by which path, and in which layer."""

from collections.abc import Callable, Mapping, Set
from weakref import WeakValueDictionary

from ..model.records import SwitchRecord
from .layers import layers_of

Streams = dict[int, frozenset[int]]  # only those that both ends report
Rings = list[tuple[int, ...]]  # by distance from this switch. Sets would take six times the memory

_in_use: WeakValueDictionary[tuple[int, ...], frozenset[int]] = WeakValueDictionary()


class Graph:
    """Switches go by their boot ids here, so that two claimants of one chassis id stay apart."""

    def __init__(
        self,
        me: int,
        records: Mapping[int, SwitchRecord],
        earlier: "Graph | None" = None,
        changed: Set[int] = frozenset(),
    ) -> None:
        """What `earlier` says of a switch is reused unless that is in `changed`. Reading every record is costly."""

        def mutual(boot: int) -> frozenset[int]:
            heard = records[boot].hears
            both = [other for other in heard if other in records and boot in records[other].hears]
            return heard if len(both) == len(heard) else _shared(tuple(both))

        known = earlier._streams_but_for(changed) if earlier else {}
        self._streams, self._rings = _explore(me, mutual, known)
        self.neighbours = self._streams[me]
        self.boot_of: dict[str, int] = {}
        self._special: set[int] = set()
        if earlier and earlier._streams.keys() <= self._streams.keys():
            self.boot_of, self._special = earlier.boot_of.copy(), earlier._special - changed
            read = [records[boot] for boot in self._streams if boot not in known]
        else:
            read = [records[boot] for boot in self._streams]
        self.boot_of |= {record.chassis_id: record.boot for record in (*read, records[me])}
        self._special |= {record.boot for record in read if self._is_special(record)}

        special = [records[boot] for boot in self._special]
        tops = [record for record in special if record.top_spine]
        self.root = min((each.chassis_id, each.boot) for each in tops or map(records.__getitem__, self._streams))[1]
        self.layers = layers_of(special, self.boot_of, self._streams)
        # TCP stalls on a bad link, for longer than Raft waits. Release 0.1 would not go round one, and gossip's tree
        # needs all to agree.
        goes_round = any(record.bad_neighbours for record in special) and all(
            records[boot].level > 1 for boot in self._streams
        )
        self._sound = self._without_bad_links(me, records) if goes_round else None

    def __contains__(self, boot: int) -> bool:
        return boot in self._streams

    def _streams_but_for(self, boots: Set[int]) -> Streams:
        streams = self._streams.copy()
        for boot in streams.keys() & boots:
            del streams[boot]
        return streams

    def outlasts(self, old: SwitchRecord, new: SwitchRecord) -> bool:
        """Whether it is the same with either record. An uplink that has a stream adds nothing to it."""
        if old.shape != new.shape:
            return False
        if old.uplinks == new.uplinks or new.boot not in self:
            return True
        return self._has_streams_up(old) and self._has_streams_up(new)

    def path(self, target: int) -> tuple[int, ...]:
        """A shortest path from this switch to `target`, with both ends; empty if there is none. It avoids bad links."""
        return (self._sound and _path(*self._sound, target)) or _path(self._streams, self._rings, target)

    def _is_special(self, record: SwitchRecord) -> bool:
        """Whether its record says more than its streams do. Few records do."""
        is_flagged = record.top_spine or record.once_top_spine
        return is_flagged or bool(record.bad_neighbours) or not self._has_streams_up(record)

    def _has_streams_up(self, record: SwitchRecord) -> bool:
        return self._streams[record.boot].issuperset(map(self.boot_of.get, record.uplinks))

    def _without_bad_links(self, me: int, records: Mapping[int, SwitchRecord]) -> tuple[Streams, Rings]:
        def is_sound(one: SwitchRecord, other: SwitchRecord) -> bool:
            return other.chassis_id not in one.bad_neighbours and one.chassis_id not in other.bad_neighbours

        def sound(boot: int) -> frozenset[int]:
            return frozenset(far for far in self._streams[boot] if is_sound(records[boot], records[far]))

        return _explore(me, sound, {})


def _shared(boots: tuple[int, ...]) -> frozenset[int]:
    """One copy for all graphs. In a cold start most streams are half known, in each simulated switch."""
    if (found := _in_use.get(boots)) is None:
        found = _in_use[boots] = frozenset(boots)
    return found


def _explore(me: int, streams_of: Callable[[int], frozenset[int]], known: Streams) -> tuple[Streams, Rings]:
    streams, rings, ring = Streams(), Rings(), {me}
    while ring:
        rings.append(tuple(ring))
        found = {boot: known.get(boot) or streams_of(boot) for boot in ring}
        streams |= found
        ring = set().union(*found.values()).difference(streams)
    return streams, rings


def _path(streams: Streams, rings: Rings, target: int) -> tuple[int, ...]:
    if target not in streams:
        return ()
    distance = next(distance for distance, ring in enumerate(rings) if target in ring)
    path = [target]
    for ring in reversed(rings[:distance]):
        path.append(min(streams[path[-1]].intersection(ring)))
    return tuple(reversed(path))
