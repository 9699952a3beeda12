"""Layers from the graph of cables."""

from collections.abc import Mapping, Sequence, Set

from ..model.records import SwitchRecord


def layers_of(
    records: Sequence[SwitchRecord], boot_of: Mapping[str, int], streams: Mapping[int, frozenset[int]]
) -> dict[int, int]:
    """By boot id. An addressed uplink counts as a cable, with or without a stream.

    `records` may leave out a switch that has never been a top spine and has a stream over each of its uplinks.
    """
    cables = dict(streams)
    lost_uplinks: dict[int, list[int]] = {}
    for record in records:
        for chassis_id, layer in record.uplinks.items():
            upper = boot_of.get(chassis_id)
            if upper is None:
                lost_uplinks.setdefault(record.boot, []).append(layer)
            elif upper not in cables[record.boot]:
                cables[record.boot] |= {upper}
                cables[upper] |= {record.boot}
    tops = {record.boot for record in records if record.top_spine}
    return assign_layers(cables, tops, lost_uplinks, {record.boot for record in records if record.once_top_spine})


def assign_layers(
    cables: Mapping[int, Set[int]],
    tops: Set[int],
    lost_uplinks: Mapping[int, Sequence[int]],
    once_tops: Set[int] = frozenset(),
) -> dict[int, int]:
    """Each switch's layer. One that no top spine leads to is left out, never given 0.

    `lost_uplinks` gives the last known layers of a switch's upper neighbours that cannot be reached. They still
    count, so that silence moves nobody.
    """
    layers = dict.fromkeys(tops, 0)
    above = set(tops)
    deepest_lost = max((max(lost) for lost in lost_uplinks.values()), default=-1)
    layer = 0
    while above or layer <= deepest_lost:
        lost = {switch: known.count(layer) for switch, known in lost_uplinks.items() if layer in known}
        layer += 1
        level = set(lost).union(*(cables[switch] for switch in above)) - layers.keys()
        # More cables sideways than up means that a wrong cable lifted the switch, so it drops again. A former top spine
        # looks just like that while a tier is being added above it, and must keep its place.
        doubtful = {
            switch
            for switch in level - once_tops
            if not level.isdisjoint(cables[switch])
            and len(cables[switch] & level) > len(cables[switch] & above) + lost.get(switch, 0)
        }
        sure = level - doubtful
        above = sure | {switch for switch in doubtful if sure.isdisjoint(cables[switch])}
        layers.update(dict.fromkeys(above, layer))
    return layers
