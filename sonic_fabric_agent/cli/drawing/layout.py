"""Where the page puts each group and switch, in pixels."""

from dataclasses import dataclass, replace
from math import ceil
from statistics import mean

from .picture import Group, Picture

LONGEST_NAME = 22
DOT = 8  # a server's square, with its gap
_WIDTH = 1200  # a layer wraps to fit in this, if its groups allow
_MARGIN, _GAP, _GROUP_GAP, _LAYER_GAP, _SWITCH_HEIGHT, _LETTER = 72, 6, 18, 84, 36, 7.3


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    width: int
    height: int

    @property
    def middle(self) -> int:
        return self.x + self.width // 2

    @property
    def bottom(self) -> int:
        return self.y + self.height

    def dot(self, place: int) -> tuple[int, int]:
        """The corner of a switch's nth server."""
        row, column = divmod(place, _dots_across(self.width))
        return self.x + (
            self.width - DOT * _dots_across(self.width)
        ) // 2 + 1 + DOT * column, self.y + _SWITCH_HEIGHT + DOT * row


def _dots_across(width: int) -> int:
    return width // DOT - 1


class Layout:
    def __init__(self, picture: Picture) -> None:
        names = [switch.name for switch in picture.switches.values()]
        longest = max(map(len, names + [cable.ends[1].name or "" for cable in picture.borders]))
        self._switch_width = ceil(_LETTER * min(max(longest, 10), LONGEST_NAME)) + 12
        self.groups: dict[Group, Box] = {}
        self.switches: dict[str, Box] = {}
        self.layers: dict[int | None, int] = {}  # the top of each
        rows = {layer: self._rows(groups) for layer, groups in picture.layers.items()}
        room = max(self._span(groups, rows[layer]) for layer, groups in picture.layers.items())
        y = 30
        for layer, groups in picture.layers.items():
            self.layers[layer] = y
            spare = (room - self._span(groups, rows[layer])) // len(groups)
            x = _MARGIN + spare // 2
            servers = max(len(picture.servers[switch.chassis_id]) for group in groups for switch in group.switches)
            height = _SWITCH_HEIGHT + DOT * ceil(servers / _dots_across(self._switch_width)) + 2 * bool(servers)
            for group in sorted(groups, key=lambda group: self._pull(picture, group)):
                x += self._place(group, x, y, rows[layer], height).width + _GROUP_GAP + spare
            y = max(self.groups[group].bottom for group in groups) + _LAYER_GAP
        self.borders = self._place_borders(picture, y - _LAYER_GAP // 2)
        self.width = _MARGIN + room
        self.height = max(box.bottom for box in (*self.groups.values(), *self.borders)) + 10

    def _place_borders(self, picture: Picture, y: int) -> list[Box]:
        """Each goes under its leaf, in the first row that has room there."""
        boxes: list[Box] = []
        for cable in picture.borders:
            box = Box(self.switches[str(cable.ends[0].chassis_id)].x, y, self._switch_width, _SWITCH_HEIGHT)
            while any(other.y == box.y and abs(other.x - box.x) < box.width for other in boxes):
                box = replace(box, y=box.bottom + _GAP)
            boxes.append(box)
        return boxes

    def _rows(self, groups: list[Group]) -> int:
        most = max(len(group.switches) for group in groups)
        return next((rows for rows in range(1, most) if self._span(groups, rows) <= _WIDTH), most)

    def _span(self, groups: list[Group], rows: int) -> int:
        return sum(ceil(len(g.switches) / rows) * (self._switch_width + _GAP) + _GAP + _GROUP_GAP for g in groups)

    def _pull(self, picture: Picture, group: Group) -> float:
        """Groups line up under those that they are cabled to, so that few bundles cross."""
        return mean([self.groups[upper].middle for upper, lower in picture.bundles if lower is group] or [0])

    def _place(self, group: Group, x: int, y: int, rows: int, height: int) -> Box:
        columns = ceil(len(group.switches) / rows)
        across, down = self._switch_width + _GAP, height + _GAP
        for place, switch in enumerate(group.switches):
            row, column = divmod(place, columns)
            corner = x + _GAP + column * across, y + _GAP + row * down
            self.switches[switch.chassis_id] = Box(*corner, self._switch_width, height)
        self.groups[group] = Box(x, y, columns * across + _GAP, ceil(len(group.switches) / columns) * down + _GAP)
        return self.groups[group]
